"""JAX's own conjugate-gradient solver on a screened Poisson problem of 1000 by 1000."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array


def arguments(normal: Callable[..., Array], integers: Callable[..., Array]) -> tuple:
    return (normal(1000, 1000),)


def operator(x: Array) -> Array:
    wide = jnp.pad(x, 1)
    return 4.1 * x - wide[2:, 1:-1] - wide[:-2, 1:-1] - wide[1:-1, 2:] - wide[1:-1, :-2]


def model(source: Array) -> Array:
    return jax.scipy.sparse.linalg.cg(operator, source, tol=1e-12, maxiter=50)[0]
