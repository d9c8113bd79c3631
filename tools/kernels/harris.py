from jax import Array


def box_sum(a: Array) -> Array:
    rows = a[:-2] + a[1:-1] + a[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]


def kernel(image: Array) -> Array:
    dx, dy = image[:, 2:] - image[:, :-2], image[2:] - image[:-2]
    gx = (dx[:-2] + 2 * dx[1:-1] + dx[2:]) / 12
    gy = (dy[:, :-2] + 2 * dy[:, 1:-1] + dy[:, 2:]) / 12
    sxx, syy, sxy = box_sum(gx * gx), box_sum(gy * gy), box_sum(gx * gy)
    return sxx * syy - sxy**2 - 0.04 * (sxx + syy) ** 2
