"""Five steps of 2,048 bodies under gravity, written with whole-array operations."""

from collections.abc import Callable

import jax
from jax import Array


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    return normal(2048, 3), normal(2048, 3, scale=0.1), abs(normal(2048, scale=1e-3))


def model(places: Array, speeds: Array, masses: Array) -> tuple:
    def step(state: tuple, _: None) -> tuple:
        places, speeds = state
        gaps = places[None] - places[:, None]
        pulls = masses * jax.lax.rsqrt((gaps * gaps).sum(-1) + 0.01) ** 3
        speeds += 0.01 * (gaps * pulls[..., None]).sum(1)
        return (places + 0.01 * speeds, speeds), None

    return jax.lax.scan(step, (places, speeds), length=5)[0]
