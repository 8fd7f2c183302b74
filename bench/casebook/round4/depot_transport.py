# mypy: ignore-errors
"""Assigns shops to depots by Sinkhorn's method, once for each day's demand, and notes the price of each plan."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

casebook.begin()
SITES, DAYS, SWEEPS, BLUR = 8192, 70, 24, 0.05
rng = np.random.default_rng(0)
depots, shops = rng.random((2, 2, SITES), dtype=np.float32)


@jax.jit
def affinities(depots, shops):
    return -jnp.hypot(depots[0][:, None] - shops[0], depots[1][:, None] - shops[1]) / BLUR


@jax.jit
def solve(affinity, demand, at_shops):
    wanted = jnp.log(demand / demand.mean())

    def sweep(_, at_shops):
        at_depots = -jax.nn.logsumexp(affinity + at_shops, axis=1)
        return wanted - jax.nn.logsumexp(affinity + at_depots[:, None], axis=0)

    at_shops = jax.lax.fori_loop(0, SWEEPS, sweep, at_shops)
    return at_shops, BLUR * (demand * at_shops).mean()


affinity = affinities(depots, shops)
at_shops = jax.device_put(np.zeros(SITES, np.float32))
prices = []
for _ in range(DAYS):
    demand = 1 + rng.random(SITES, dtype=np.float32)
    with casebook.step():
        at_shops, price = solve(affinity, demand, at_shops)
        prices.append(float(price))
casebook.report(warm_up=4)
