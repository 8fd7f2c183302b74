# mypy: ignore-errors
"""Predicts when each bus will reach its next stops, whenever the fleet's tracking feed sends new positions."""

import itertools
import time

import casebook
import jax
import jax.numpy as jnp
import numpy as np

BUSES, FEATURES, WIDTH, STOPS, UPDATES = 2048, 32, 2048, 8, 80
rng = np.random.default_rng(0)


def load_checkpoint():
    sizes = [FEATURES, *[WIDTH] * 7, STOPS]
    return [
        {"weight": rng.standard_normal((m, n), np.float32) / m**0.5, "bias": np.zeros(n, np.float32)}
        for m, n in itertools.pairwise(sizes)
    ]


@jax.jit
def minutes_to_stops(layers, positions):
    for layer in layers[:-1]:
        positions = jax.nn.relu(positions @ layer["weight"] + layer["bias"])
    legs = jax.nn.softplus(positions @ layers[-1]["weight"] + layers[-1]["bias"])
    return jnp.cumsum(legs, axis=1)


checkpoint = load_checkpoint()
feed = rng.standard_normal((UPDATES, BUSES, FEATURES), np.float32)
fixed = casebook.begin()
model = jax.device_put(checkpoint) if fixed else checkpoint  # the fault
minutes_to_stops(model, feed[0]).block_until_ready()

due = 0
for positions in feed:
    time.sleep(rng.uniform(0.002, 0.012))
    with casebook.step():
        boards = np.asarray(minutes_to_stops(model, positions))  # the fault
    due += np.count_nonzero(boards[:, 0] < 1)
print(f"{due} buses were shown as due")
casebook.report(warm_up=4)
