from jax import Array


def kernel(image: Array) -> Array:
    across = (image[:, :-2] + image[:, 1:-1] + image[:, 2:]) / 3
    return (across[:-2] + across[1:-1] + across[2:]) / 3
