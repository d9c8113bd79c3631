import jax.numpy as jnp
from jax import Array


def normal_cdf(d: Array) -> Array:
    k = 1 / (1 + 0.2316419 * jnp.abs(d))
    poly = k * (
        0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
    )
    tail = 0.3989422804014327 * jnp.exp(-0.5 * d**2) * poly
    return jnp.where(d > 0, 1 - tail, tail)


def kernel(spot: Array, strike: Array, years: Array) -> tuple[Array, ...]:
    spread = 0.3 * jnp.sqrt(years)
    d1 = (jnp.log(spot / strike) + 0.065 * years) / spread
    present = strike * jnp.exp(-0.02 * years)
    call = spot * normal_cdf(d1) - present * normal_cdf(d1 - spread)
    return call, call - spot + present
