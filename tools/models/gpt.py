"""Four blocks of GPT-2 small over a prompt of 128 tokens."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

TOKENS, WIDTH, HEADS, BLOCKS, WORDS = 128, 768, 12, 4, 8192


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    def dense(rows: int, columns: int) -> tuple:
        return normal(rows, columns, scale=rows**-0.5), normal(columns, scale=0.1)

    def norm() -> tuple:
        return 1 + normal(WIDTH, scale=0.1), normal(WIDTH, scale=0.1)

    blocks = [
        dict(
            norm1=norm(),
            qkv=dense(WIDTH, 3 * WIDTH),
            out=dense(WIDTH, WIDTH),
            norm2=norm(),
            up=dense(WIDTH, 4 * WIDTH),
            down=dense(4 * WIDTH, WIDTH),
        )
        for _ in range(BLOCKS)
    ]
    return integers(WORDS, TOKENS), normal(WORDS, WIDTH), normal(TOKENS, WIDTH), blocks


def layer_norm(x: Array, gain: Array, bias: Array) -> Array:
    return (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(
        x.var(-1, keepdims=True) + 1e-5
    ) * gain + bias


def dense(x: Array, weight: Array, bias: Array) -> Array:
    return x @ weight + bias


def model(tokens: Array, words: Array, places: Array, blocks: list) -> Array:
    x = words[tokens] + places
    for block in blocks:
        q, k, v = (
            part.reshape(TOKENS, HEADS, -1)
            for part in jnp.split(dense(layer_norm(x, *block["norm1"]), *block["qkv"]), 3, -1)
        )
        scores = jnp.einsum("qhd,khd->hqk", q, k) / 8
        weights = jax.nn.softmax(jnp.where(jnp.tri(TOKENS, dtype=bool), scores, -1e9))
        x += dense(jnp.einsum("hqk,khd->qhd", weights, v).reshape(TOKENS, WIDTH), *block["out"])
        x += dense(jax.nn.gelu(dense(layer_norm(x, *block["norm2"]), *block["up"])), *block["down"])
    return jax.nn.log_softmax(words @ x[-1] / WIDTH**0.5)
