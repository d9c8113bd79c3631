"""An LSTM scanned over 100 steps, for a batch of 16."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

STEPS, BATCH, WIDTH = 100, 16, 256


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    return (
        normal(STEPS, BATCH, WIDTH),
        normal(2 * WIDTH, 4 * WIDTH, scale=0.04),
        normal(4 * WIDTH, scale=0.1),
    )


def model(inputs: Array, weight: Array, bias: Array) -> Array:
    def step(state: tuple, x: Array) -> tuple:
        hidden, cell = state
        keep, take, show, new = jnp.split(jnp.concatenate([x, hidden], -1) @ weight + bias, 4, -1)
        cell = jax.nn.sigmoid(keep) * cell + jax.nn.sigmoid(take) * jnp.tanh(new)
        hidden = jax.nn.sigmoid(show) * jnp.tanh(cell)
        return (hidden, cell), hidden

    return jax.lax.scan(step, (jnp.zeros((BATCH, WIDTH)),) * 2, inputs)[1]
