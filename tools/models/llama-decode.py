"""One token through six Llama blocks, with grouped heads, rotary positions and a cache."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

WIDTH, HIDDEN, HEADS, GROUPS, DEPTH, PLACES, BLOCKS = 1024, 2816, 16, 4, 64, 512, 6


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    def weight(rows: int, columns: int) -> Array:
        return normal(rows, columns, scale=columns**-0.5)

    blocks = [
        dict(
            norm1=normal(WIDTH),
            q=weight(WIDTH, WIDTH),
            k=weight(GROUPS * DEPTH, WIDTH),
            v=weight(GROUPS * DEPTH, WIDTH),
            out=weight(WIDTH, WIDTH),
            norm2=normal(WIDTH),
            gate=weight(HIDDEN, WIDTH),
            up=weight(HIDDEN, WIDTH),
            down=weight(WIDTH, HIDDEN),
            keys=normal(PLACES, GROUPS, DEPTH),
            values=normal(PLACES, GROUPS, DEPTH),
        )
        for _ in range(BLOCKS)
    ]
    return normal(WIDTH), 300 + integers(100), blocks


def rms_norm(x: Array, gain: Array) -> Array:
    return x * jax.lax.rsqrt((x * x).mean() + 1e-6) * gain


def rotate(x: Array, place: Array) -> Array:
    angles = place * 10000.0 ** (-jnp.arange(0, DEPTH, 2) / DEPTH)
    low, high = jnp.split(x.reshape(-1, DEPTH), 2, -1)
    return jnp.concatenate(
        [
            low * jnp.cos(angles) - high * jnp.sin(angles),
            high * jnp.cos(angles) + low * jnp.sin(angles),
        ],
        -1,
    )


def model(x: Array, place: Array, blocks: list) -> Array:
    for block in blocks:
        h = rms_norm(x, block["norm1"])
        q = rotate(block["q"] @ h, place).reshape(GROUPS, HEADS // GROUPS, DEPTH)
        keys = jax.lax.dynamic_update_index_in_dim(
            block["keys"], rotate(block["k"] @ h, place), place, 0
        )
        values = jax.lax.dynamic_update_index_in_dim(
            block["values"], (block["v"] @ h).reshape(GROUPS, DEPTH), place, 0
        )
        scores = jnp.einsum("ghd,pgd->ghp", q, keys) / DEPTH**0.5
        weights = jax.nn.softmax(jnp.where(jnp.arange(PLACES) <= place, scores, -jnp.inf))
        x += block["out"] @ jnp.einsum("ghp,pgd->ghd", weights, values).reshape(WIDTH)
        h = rms_norm(x, block["norm2"])
        x += block["down"] @ (jax.nn.silu(block["gate"] @ h) * (block["up"] @ h))
    return x
