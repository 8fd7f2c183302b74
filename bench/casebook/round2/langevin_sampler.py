# mypy: ignore-errors
"""Draws samples from a double-well potential with underdamped Langevin dynamics, many chains at once."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
CHAINS, DT, FRICTION = 65536, 0.01, 0.98
rng = np.random.default_rng(0)
kicks = [jax.device_put(0.2 * rng.standard_normal(CHAINS, dtype=np.float32)) for _ in range(16)]
position = jax.device_put(rng.standard_normal(CHAINS, dtype=np.float32))
momentum = jax.device_put(np.zeros(CHAINS, dtype=np.float32))


def force(x):
    return x - x * x * x + jnp.sin(x)  # the fault


def move(x, p, kick):
    p = p + force(x) * (DT / 2)  # the fault
    x = x + p * DT  # the fault
    p = p * FRICTION + kick  # the fault
    return x, p + force(x) * (DT / 2)  # the fault


def wait():
    momentum.block_until_ready()


if fixed:
    move = jax.jit(move)
for draw in casebook.run_ahead(600, warm_up=10, wait=wait):
    position, momentum = move(position, momentum, kicks[draw % len(kicks)])
