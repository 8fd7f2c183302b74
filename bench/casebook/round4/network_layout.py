# mypy: ignore-errors
"""Lays out a social network with springs and repulsion, and cools the motion in stages."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
PEOPLE, FRIENDS, STAGES, MOVES = 8192, 8, 10, 60
rng = np.random.default_rng(0)
x, y = (jax.device_put(rng.random(PEOPLE, dtype=np.float32)) for _ in range(2))
friends = jax.device_put(rng.integers(PEOPLE, size=(PEOPLE, FRIENDS), dtype=np.int32))


def relax(x, y, friends, temperature):
    dx, dy = x[:, None] - x, y[:, None] - y
    push = 1e-4 / (dx * dx + dy * dy + 1e-6)
    force_x = (push * dx).sum(axis=1) + (x[friends] - x[:, None]).sum(axis=1)
    force_y = (push * dy).sum(axis=1) + (y[friends] - y[:, None]).sum(axis=1)
    return x + jnp.clip(force_x, -temperature, temperature), y + jnp.clip(force_y, -temperature, temperature)


move = jax.jit(relax, static_argnames=() if fixed else ("temperature",))  # the fault

for stage in range(STAGES):
    temperature = 0.05 * 0.7**stage
    for _ in range(MOVES):
        with casebook.step():
            x, y = move(x, y, friends, temperature=temperature)  # the fault
            jax.block_until_ready((x, y))
casebook.report(warm_up=10)
