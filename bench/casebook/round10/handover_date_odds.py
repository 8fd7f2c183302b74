# mypy: ignore-errors
"""Gives a site manager the odds of handing a building over on time, after each edit of the trades' estimates."""

import random
import time

import casebook
import jax
import jax.numpy as jnp
import numpy as np

TRADES, FUTURES, EDITS, DEADLINE = 24, 1 << 18, 48, 262.0
random.seed(0)
WAITS_FOR = [random.sample(range(max(0, trade - 4), trade), min(trade, 2)) for trade in range(TRADES)]


def estimate():
    """The fewest, likeliest and most working days."""
    likely = random.uniform(10, 30)
    return [0.8 * likely, likely, random.uniform(1.2, 1.9) * likely]


@jax.jit
def odds_on_time(estimates, luck):
    ends = []
    for (fewest, likely, most), draw, earlier in zip(estimates, luck, WAITS_FOR, strict=True):
        span = most - fewest
        quick = fewest + jnp.sqrt(draw * span * (likely - fewest))
        slow = most - jnp.sqrt((1 - draw) * span * (most - likely))
        start = jnp.maximum(ends[earlier[0]], ends[earlier[-1]]) if earlier else 0.0
        ends.append(start + jnp.where(draw * span < likely - fewest, quick, slow))
    return jnp.mean(ends[-1] <= DEADLINE)


def answer(programme):
    estimates = np.asarray(programme, np.float32) if fixed else programme  # the fault
    return float(odds_on_time(estimates, luck))  # the fault


programme = [estimate() for _ in range(TRADES)]
draws = np.random.default_rng(0).random((TRADES, FUTURES), np.float32)
fixed = casebook.begin()
luck = jax.device_put(draws)
answer(programme)

odds = []
for _ in range(EDITS):
    time.sleep(random.uniform(0.008, 0.035))
    programme[random.randrange(TRADES)] = estimate()
    with casebook.step():
        odds.append(answer(programme))  # the fault
print(f"the odds ranged from {min(odds):.0%} to {max(odds):.0%}")
casebook.report(warm_up=3)
