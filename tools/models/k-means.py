"""Five rounds of k-means: 50,000 points of 32 dimensions in 64 well-separated clusters."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

POINTS, DEPTH, CLUSTERS = 50000, 32, 64


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    centres = normal(CLUSTERS, DEPTH)
    return centres[integers(CLUSTERS, POINTS)] + normal(POINTS, DEPTH, scale=0.2), centres + normal(
        CLUSTERS, DEPTH, scale=0.1
    )


def model(points: Array, centres: Array) -> Array:
    def step(_: int, centres: Array) -> Array:
        nearest = ((points[:, None] - centres) ** 2).sum(-1).argmin(-1)
        counts = jnp.zeros(CLUSTERS).at[nearest].add(1.0)
        return jax.ops.segment_sum(points, nearest, CLUSTERS) / jnp.maximum(counts, 1)[:, None]

    return jax.lax.fori_loop(0, 5, step, centres)
