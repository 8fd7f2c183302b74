# mypy: ignore-errors
"""Plans a grid battery's trades for the rest of the day, again at each five-minute price update."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
SLOTS, SCENARIOS, HOURS, UPDATES_AN_HOUR, CAPACITY = 96, 1 << 18, 6, 12, 8.0


@jax.jit
def plan(forecast, tradable, charge, shocks):
    errors = shocks[: len(forecast)]

    def objective(power):
        sold = power * tradable
        revenue = sold @ forecast + 0.2 * (sold @ errors)
        stored = charge - 0.25 * jnp.cumsum(sold)
        breach = jnp.maximum(-stored, 0) + jnp.maximum(stored - CAPACITY, 0)
        return jnp.mean(jax.nn.softplus(-revenue) - revenue) + jnp.sum(tradable * breach**2)

    def improve(_, power):
        return jnp.clip(power - 0.01 * jax.grad(objective)(power), -1, 1)

    return jax.lax.fori_loop(0, 20, improve, jnp.zeros_like(forecast))


shocks = jax.random.normal(jax.random.key(0), (SLOTS, SCENARIOS)).block_until_ready()
market = np.random.default_rng(0)
prices = np.sin(np.linspace(-1, 11, SLOTS, dtype=np.float32))
charge = CAPACITY / 2
for update in range(HOURS * UPDATES_AN_HOUR):
    with casebook.step():
        prices += 0.02 * market.standard_normal(SLOTS, np.float32)
        forecast = prices[update // UPDATES_AN_HOUR * 4 :]  # the fault
        tradable = np.ones_like(forecast)
        if fixed:
            forecast, tradable = (np.pad(values, (0, SLOTS - len(values))) for values in (forecast, tradable))
        schedule = np.asarray(plan(forecast, tradable, np.float32(charge), shocks))  # the fault
        charge -= float(schedule[0]) / UPDATES_AN_HOUR
print(f"{charge:.2f} MWh left")
casebook.report(warm_up=2)
