import jax
from jax import Array


def kernel(x: Array, w1: Array, bias: Array, w2: Array) -> Array:
    return jax.nn.relu(x @ w1 + bias) @ w2
