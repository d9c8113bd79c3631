"""Prints a small JAX function as StableHLO."""

import jax
from jax import Array


def classify(x: Array, weights: Array) -> Array:
    return jax.nn.softmax(x @ weights)


shapes = jax.ShapeDtypeStruct((2, 4), "float32"), jax.ShapeDtypeStruct((4, 3), "float32")
print(
    jax.jit(classify, keep_unused=True).lower(*shapes).as_text().replace("@main", "@classify"),
    end="",
)
