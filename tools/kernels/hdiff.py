import jax.numpy as jnp
from jax import Array


def limited(flux: Array, slope: Array) -> Array:
    return jnp.where(flux * slope > 0, 0, flux)


def kernel(u: Array, coeff: Array) -> Array:
    lap = 4 * u[:, 1:-1, 1:-1] - (
        u[:, 1:-1, :-2] + u[:, 1:-1, 2:] + u[:, :-2, 1:-1] + u[:, 2:, 1:-1]
    )
    flux_x = limited(jnp.diff(lap[:, 1:-1], axis=2), jnp.diff(u[:, 2:-2, 1:-1], axis=2))
    flux_y = limited(jnp.diff(lap[:, :, 1:-1], axis=1), jnp.diff(u[:, 1:-1, 2:-2], axis=1))
    return u[:, 2:-2, 2:-2] - coeff * (jnp.diff(flux_x, axis=2) + jnp.diff(flux_y, axis=1))
