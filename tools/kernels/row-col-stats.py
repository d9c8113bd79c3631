import jax.numpy as jnp
from jax import Array


def kernel(x: Array) -> tuple[Array, ...]:
    square = (x - 0.75) ** 2
    return jnp.sqrt(square.mean(axis=1)), jnp.sqrt(square.mean(axis=0))
