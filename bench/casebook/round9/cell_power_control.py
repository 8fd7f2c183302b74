# mypy: ignore-errors
"""Sets the least transmit power at which each radio link meets its target, whenever the channels are measured."""

import time

import casebook
import jax
import jax.numpy as jnp
import numpy as np

LINKS, REPORTS, PERIOD, MOST_MILLIWATTS, TOLERANCE = 512, 52, 0.02, 200.0, 1e-4
rng = np.random.default_rng(0)


def measure_channels():
    """How much more power each link needs for each milliwatt of every other, and what it needs against noise alone."""
    coupling = rng.exponential(size=(LINKS, LINKS)) * (1 - np.eye(LINKS))
    coupling *= 0.88 / coupling.sum(axis=1, keepdims=True)
    return coupling.astype(np.float32), rng.uniform(1, 10, LINKS).astype(np.float32)


measurements = [measure_channels() for _ in range(REPORTS)]
fixed = casebook.begin()
ROUNDS_PER_TEST = 20 if fixed else 1  # the fault


@jax.jit
def settle(coupling, floor):
    def unsettled(state):
        before, power = state
        return jnp.max(jnp.abs(power - before) / power) > TOLERANCE

    def respond(state):
        before, power = state
        for _ in range(ROUNDS_PER_TEST):
            before, power = power, jnp.minimum(coupling @ power + floor, MOST_MILLIWATTS)
        return before, power

    return jax.lax.while_loop(unsettled, respond, (jnp.zeros_like(floor), floor))[1]  # the fault


measurements = jax.device_put(measurements)
settle(*measurements[0]).block_until_ready()
start = time.monotonic()
for number, channels in enumerate(measurements):
    casebook.sleep_until(start + number * PERIOD)
    with casebook.step():
        milliwatts = np.asarray(settle(*channels))  # the fault
print(f"the links send {milliwatts.mean():.1f} mW on average")
casebook.report(warm_up=4)
