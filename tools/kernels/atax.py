from jax import Array


def kernel(a: Array, x: Array) -> Array:
    return (a @ x) @ a
