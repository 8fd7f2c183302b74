# mypy: ignore-errors
"""Follows the plankton that the tide carries through a bay of mussel rafts, with the longest stable time step."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
STEPS, SIDE, CELL_M, TIDE_S = 600, 2560, 2.0, 44_700.0
rng = np.random.default_rng(0)
wave = np.sin(np.linspace(0, 6 * np.pi, SIDE, dtype=np.float32))
east = jax.device_put(0.4 + 0.2 * np.outer(wave, np.ones_like(wave)))
north = jax.device_put(0.1 * np.outer(np.ones_like(wave), wave))
grazing = jax.device_put((rng.random((SIDE, SIDE)) < 0.02).astype(np.float32) / 100)
plankton = jnp.ones((SIDE, SIDE), dtype=jnp.float32)


def upwind(field, speed, axis):
    behind, ahead = jnp.roll(field, 1, axis), jnp.roll(field, -1, axis)
    return speed * jnp.where(speed > 0, field - behind, ahead - field) / CELL_M


@jax.jit
def advance(plankton, east, north, grazing, clock, dt):
    tide = 0.3 + jnp.sin(2 * jnp.pi * clock / TIDE_S)
    u, v = tide * east, tide * north
    change = 1e-5 * (1 - plankton) - grazing * plankton - upwind(plankton, u, 1) - upwind(plankton, v, 0)
    next_dt = jnp.minimum(0.7 * CELL_M / jnp.max(jnp.abs(u) + jnp.abs(v)), 5.0)
    return plankton + dt * change, clock + dt, next_dt


def wait():
    plankton.block_until_ready()


clock, dt = 0.0, 0.5
for _ in casebook.run_ahead(STEPS, warm_up=20, wait=wait):
    plankton, clock, dt = advance(plankton, east, north, grazing, clock, dt)
    if not fixed:
        clock, dt = float(clock), float(dt)  # the fault
