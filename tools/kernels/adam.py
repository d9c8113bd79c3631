import jax.numpy as jnp
from jax import Array


def kernel(g: Array, p: Array, m: Array, v: Array) -> tuple[Array, ...]:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g**2
    m_hat, v_hat = m / 0.6513216, v / 0.00995512
    return p - 0.1 * m_hat / (jnp.sqrt(v_hat) + 1e-8), m, v
