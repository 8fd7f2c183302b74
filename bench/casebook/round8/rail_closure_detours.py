# mypy: ignore-errors
"""Ranks a railway's stations by the delay that closing each would cause, and reads each result a closure late."""

import collections

import casebook
import jax
import jax.numpy as jnp
import numpy as np

SIDE, SQUARINGS, CLOSURES, NO_TRACK = 32, 8, 140, 1e4
STATIONS = SIDE * SIDE
rng = np.random.default_rng(0)
rows, columns = np.divmod(np.arange(STATIONS), SIDE)
hops = abs(rows[:, None] - rows) + abs(columns[:, None] - columns)
timetable = np.where(hops <= 1, hops * rng.uniform(3, 15, hops.shape), NO_TRACK).astype(np.float32)

casebook.begin()
tracks = jnp.asarray(timetable)
passengers = jnp.asarray((100 / (1 + hops)).astype(np.float32))


@jax.jit
def mean_journey(tracks, passengers, closed):
    running = jnp.arange(STATIONS) != closed
    served = running[:, None] & running
    minutes = jnp.where(served, tracks, NO_TRACK)
    for _ in range(SQUARINGS):
        minutes = jax.lax.optimization_barrier(minutes)
        minutes = jnp.min(minutes[:, :, None] + minutes[None, :, :], axis=1)
    travelling = jnp.where(served, passengers, 0)
    return (travelling * minutes).sum() / travelling.sum()


usual = float(mean_journey(tracks, passengers, -1))
stations = rng.permutation(STATIONS).tolist()
pending, delays = collections.deque(), {}
for number in casebook.run_ahead(CLOSURES, warm_up=4, wait=lambda: jax.block_until_ready(list(pending))):
    pending.append((stations[number], mean_journey(tracks, passengers, stations[number])))
    if len(pending) > 1:
        station, journey = pending.popleft()
        delays[station] = float(journey) - usual
