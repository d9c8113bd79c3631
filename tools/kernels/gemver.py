import jax.numpy as jnp
from jax import Array


def kernel(
    u1: Array, v1: Array, u2: Array, v2: Array, y: Array, z: Array, a: Array
) -> tuple[Array, ...]:
    a = a + jnp.outer(u1, v1) + jnp.outer(u2, v2)
    x = 0.001 * (y @ a) + z
    return a, x, 1.5 * (a @ x)
