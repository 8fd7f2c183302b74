# mypy: ignore-errors
"""Shows a caterer how far each school's menu is likely to run over budget, whenever a supplier quotes a new price."""

import time

import casebook
import jax
import jax.numpy as jnp
import numpy as np

SCHOOLS, INGREDIENTS, MARKETS, QUOTES = 120, 64, 2048, 44
rng = np.random.default_rng(0)
prices = rng.uniform(0.5, 9.0, INGREDIENTS).astype(np.float32)
kilograms = rng.gamma(2.0, 20.0, (SCHOOLS, INGREDIENTS)).astype(np.float32)
budgets = 1.03 * kilograms @ prices
inflation = rng.normal(0, 0.04, (MARKETS, 1)) + rng.normal(0, 0.1, (MARKETS, INGREDIENTS))


@jax.jit
def expected_overruns(prices, swings, schools):
    futures = prices * jnp.exp(swings)

    def overrun(school):
        basket, budget = school
        return jnp.maximum((futures * basket).sum(axis=1) - budget, 0).mean()

    if fixed:
        return jax.vmap(overrun)(schools)
    return jax.lax.map(overrun, schools)  # the fault


fixed = casebook.begin()
swings, schools = jax.device_put((inflation.astype(np.float32), (kilograms, budgets)))
expected_overruns(prices, swings, schools).block_until_ready()

at_risk = set()
for _ in range(QUOTES):
    time.sleep(rng.uniform(0.01, 0.035))
    prices[rng.integers(INGREDIENTS)] *= rng.uniform(0.9, 1.2)
    with casebook.step():
        overruns = np.asarray(expected_overruns(prices, swings, schools))  # the fault
        at_risk.update(np.flatnonzero(overruns > 0.01 * budgets).tolist())
print(f"{len(at_risk)} of {SCHOOLS} schools were at risk")
casebook.report(warm_up=2)
