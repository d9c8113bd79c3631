"""One training step of a perceptron: the loss, its gradients and an Adam update."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

BATCH, WIDTHS = 128, [784, 1024, 1024, 10]


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    def layers() -> list:
        return [
            (normal(rows, columns, scale=rows**-0.5), normal(columns, scale=0.1))
            for rows, columns in zip(WIDTHS, WIDTHS[1:])
        ]

    return (
        layers(),
        layers(),
        jax.tree.map(lambda x: x * x + 1e-3, layers()),
        normal(BATCH, 784),
        integers(10, BATCH),
    )


def loss(layers: list, x: Array, labels: Array) -> Array:
    for weight, bias in layers[:-1]:
        x = jnp.tanh(x @ weight + bias)
    logits = x @ layers[-1][0] + layers[-1][1]
    return -(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, 10)).sum(-1).mean()


def model(layers: list, means: list, squares: list, x: Array, labels: Array) -> tuple:
    value, gradients = jax.value_and_grad(loss)(layers, x, labels)
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
    squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradients)
    return (
        value,
        jax.tree.map(lambda p, m, v: p - 1e-3 * m / (jnp.sqrt(v) + 1e-8), layers, means, squares),
        means,
        squares,
    )
