"""Forty steps of the shallow-water equations on a periodic grid of 1024 by 1024."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    return (
        1 + normal(1024, 1024, scale=0.01),
        normal(1024, 1024, scale=0.01),
        normal(1024, 1024, scale=0.01),
    )


def slope(field: Array, axis: int) -> Array:
    return (jnp.roll(field, -1, axis) - jnp.roll(field, 1, axis)) / 2


def curve(field: Array) -> Array:
    return sum(jnp.roll(field, shift, axis) for shift in (-1, 1) for axis in (0, 1)) - 4 * field


def model(height: Array, u: Array, v: Array) -> tuple:
    def step(_: int, state: tuple) -> tuple:
        height, u, v = state
        height -= 0.1 * (slope(height * u, 0) + slope(height * v, 1))
        return (
            height,
            u - 0.1 * (u * slope(u, 0) + v * slope(u, 1) + slope(height, 0)) + 0.01 * curve(u),
            v - 0.1 * (u * slope(v, 0) + v * slope(v, 1) + slope(height, 1)) + 0.01 * curve(v),
        )

    return jax.lax.fori_loop(0, 40, step, (height, u, v))
