import jax
import jax.numpy as jnp
from jax import Array


def kernel(x: Array, gamma: Array, beta: Array) -> Array:
    mean = jnp.mean(x, axis=1, keepdims=True)
    variance = jnp.var(x, axis=1, keepdims=True)
    return (x - mean) * jax.lax.rsqrt(variance + 1e-5) * gamma + beta
