# mypy: ignore-errors
"""Runs a daily soil water balance over an irrigation district, a month at a time, and logs each day's demand."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
PLOTS, DAYS, MONTHS = 1 << 22, 30, 72
demand_log = []


def log_demand(millimetres):
    demand_log.append(float(millimetres))


@jax.jit
def run_month(water, capacity, weather):
    def one_day(water, today):
        rain, evaporation = today[0], today[1]
        stress = jnp.minimum(water / (0.6 * capacity), 1.0)
        water = jnp.clip(water + rain - stress * evaporation, 0.0, capacity)
        irrigation = jnp.where(water < 0.4 * capacity, 25.0, 0.0)
        demand = irrigation.mean()
        if not fixed:
            jax.debug.callback(log_demand, demand, ordered=True)  # the fault
        return water + irrigation, demand

    return jax.lax.scan(one_day, water, weather)


climate = np.random.default_rng(0)
season = np.sin(np.arange(MONTHS * DAYS) * 2 * np.pi / 360)
showers = climate.exponential(7.0, season.size) * (climate.random(season.size) < 0.25 - 0.15 * season)
record = np.stack([showers, 3.5 + 2.5 * season], axis=1).astype(np.float32).reshape(MONTHS, DAYS, 2)
capacity = jnp.asarray(80 + 120 * climate.random(PLOTS, np.float32))
water = 0.8 * capacity
for weather in record:
    with casebook.step():
        water, demands = run_month(water, capacity, weather)  # the fault
        if fixed:
            demand_log.extend(np.asarray(demands).tolist())
        water.block_until_ready()
        jax.effects_barrier()
print(f"peak demand of {max(demand_log):.1f} mm in {len(demand_log)} days")
casebook.report(warm_up=3)
