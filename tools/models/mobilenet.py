"""MobileNetV2 on one image of 224 by 224, channels last."""

from collections.abc import Callable

import jax
from jax import Array

TWIN = "mobilenet_v2"
STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
BLOCKS = [
    (growth, width, stride if at == 0 else 1)
    for growth, width, count, stride in STAGES
    for at in range(count)
]


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    def conv(source: int, target: int, size: int) -> tuple:
        return normal(
            size, size, source, target, scale=1.2 * (source * size * size) ** -0.5
        ), normal(target, scale=0.1)

    sources = [32] + [width for _, width, _ in BLOCKS]
    blocks = [
        (
            conv(source, source * growth, 1),
            conv(1, source * growth, 3),
            conv(source * growth, width, 1),
        )
        for source, (growth, width, _) in zip(sources, BLOCKS)
    ]
    return (
        normal(1, 224, 224, 3),
        conv(3, 32, 3),
        blocks,
        conv(320, 1280, 1),
        normal(1280, 1000, scale=0.03),
    )


def conv(x: Array, layer: tuple, stride: int = 1) -> Array:
    weight, bias = layer
    return bias + jax.lax.conv_general_dilated(
        x,
        weight,
        (stride, stride),
        "SAME",
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
        feature_group_count=x.shape[-1] // weight.shape[2],
    )


def model(image: Array, stem: tuple, blocks: list, last: tuple, head: Array) -> Array:
    x = jax.nn.relu6(conv(image, stem, 2))
    for (expand, depthwise, project), (_, _, stride) in zip(blocks, BLOCKS):
        y = conv(jax.nn.relu6(conv(jax.nn.relu6(conv(x, expand)), depthwise, stride)), project)
        x = x + y if x.shape == y.shape else y
    return jax.nn.relu6(conv(x, last)).mean((1, 2)) @ head
