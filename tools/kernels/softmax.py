import jax
from jax import Array


def kernel(x: Array) -> Array:
    return jax.nn.softmax(x, axis=1)
