# mypy: ignore-errors
"""Tells a racing team's pit wall on which lap to change tyres, for the conditions that its web page sends."""

import json
import random
import time

import casebook
import jax
import jax.numpy as jnp
import numpy as np

RACES, LAPS, QUESTIONS = 1 << 20, 56, 160
random.seed(4)


def from_the_page():
    """JavaScript writes a number without a point when it is whole."""
    ranges = {"pit_loss": (19, 25), "track_celsius": (25, 45), "lead": (-5, 5)}
    fields = (f'"{name}": {round(random.uniform(*bounds), 1):g}' for name, bounds in ranges.items())
    return "{" + ", ".join(fields) + "}"


@jax.jit
def chance_to_stay_ahead(conditions, luck):
    stop = jnp.arange(1, LAPS + 1)[:, None]
    wear = 0.002 * conditions["track_celsius"] * (1 + 0.1 * luck[0])
    under_safety_car = jnp.abs(stop - (20 + 15 * luck[1])) < 2
    ours = wear * (stop**2 + (LAPS - stop) ** 2) / 2 + conditions["pit_loss"] * jnp.where(under_safety_car, 0.5, 1.0)
    theirs = wear * LAPS**2 / 4 + conditions["pit_loss"] + conditions["lead"] + 3 * luck[2]
    return jnp.mean(ours < theirs, axis=1)


def answer(body):
    conditions = json.loads(body, parse_int=float) if fixed else json.loads(body)  # the fault
    chances = np.asarray(chance_to_stay_ahead(conditions, luck))  # the fault
    return int(chances.argmax()) + 1


draws = np.random.default_rng(0).standard_normal((3, RACES), np.float32)
fixed = casebook.begin()
luck = jax.device_put(draws)
answer('{"pit_loss": 21.5, "track_celsius": 33.5, "lead": 1.5}')

laps = []
for _ in range(QUESTIONS):
    time.sleep(random.uniform(0.001, 0.008))
    body = from_the_page()
    with casebook.step():
        laps.append(answer(body))  # the fault
print(f"advised stops from lap {min(laps)} to lap {max(laps)}")
casebook.report(warm_up=3)
