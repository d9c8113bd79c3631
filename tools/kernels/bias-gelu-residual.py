import jax
from jax import Array


def kernel(x: Array, bias: Array, residual: Array) -> Array:
    return jax.nn.gelu(x + bias, approximate=True) + residual
