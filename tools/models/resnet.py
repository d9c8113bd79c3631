"""ResNet-18 on one image of 224 by 224, channels first."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

TWIN = "resnet18"


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    def conv(source: int, target: int, size: int) -> tuple:
        return (
            normal(target, source, size, size, scale=(source * size * size) ** -0.5),
            1 + normal(target, 1, 1, scale=0.1),
            normal(target, 1, 1, scale=0.1),
        )

    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    blocks = [
        [conv(source, target, 3), conv(target, target, 3)]
        + [conv(source, target, 1)] * (source != target)
        for source, target in zip(widths, widths[1:])
    ]
    return normal(1, 3, 224, 224), conv(3, 64, 7), blocks, normal(512, 1000, scale=0.05)


def conv(x: Array, layer: tuple, stride: int = 1) -> Array:
    weight, gain, bias = layer
    return jax.lax.conv(x, weight, (stride, stride), "SAME") * gain + bias


def model(image: Array, stem: tuple, blocks: list, head: Array) -> Array:
    x = jax.nn.relu(conv(image, stem, 2))
    x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 1, 3, 3), (1, 1, 2, 2), "SAME")
    for first, second, *shortcut in blocks:
        y = conv(jax.nn.relu(conv(x, first, 1 + len(shortcut))), second)
        x = jax.nn.relu(y + (conv(x, shortcut[0], 2) if shortcut else x))
    return x.mean((2, 3)) @ head
