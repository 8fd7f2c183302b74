# mypy: ignore-errors
"""Raises an embankment on soft clay in lifts, resting after each until enough pore pressure has drained."""

import casebook
import jax
import jax.numpy as jnp

SHAPE, WEEKS, SUBSTEPS, DRAIN_SPACING = (128, 512, 512), 110, 56, 16
LIFT_KPA, SAFE_KPA, MM_PER_KPA = 20.0, 6.0, 4.0


def grid():
    return [jax.lax.broadcasted_iota(jnp.int32, SHAPE, axis) for axis in range(3)]


@jax.jit
def place_lift(pressure):
    depth, _, across = grid()
    spread = 90.0 + 0.5 * depth
    loaded = pressure + LIFT_KPA * 90.0 / spread * jnp.exp(-(((across - 256) / spread) ** 2))
    return loaded, jnp.mean(loaded - pressure)


@jax.jit
def rest_a_week(pressure):
    def seep(_, pressure):
        _, along, across = grid()
        edged = jnp.pad(pressure, 1)
        sideways = edged[1:-1, :-2, 1:-1] + edged[1:-1, 2:, 1:-1] + edged[1:-1, 1:-1, :-2] + edged[1:-1, 1:-1, 2:]
        upright = edged[:-2, 1:-1, 1:-1] + edged[2:, 1:-1, 1:-1]
        drain = (along % DRAIN_SPACING == 0) & (across % DRAIN_SPACING == 0)
        return jnp.where(drain, 0.0, 0.16 * pressure + 0.18 * sideways + 0.06 * upright)

    pressure = jax.lax.fori_loop(0, SUBSTEPS, seep, pressure, unroll=2)
    return pressure, jnp.stack([pressure.max(), pressure.mean()])


casebook.begin()
pressure = jnp.zeros(SHAPE, jnp.float32)
highest, lifts, load = 0.0, 0, 0.0
for _ in range(WEEKS):
    with casebook.step():
        if highest < SAFE_KPA:
            pressure, added = place_lift(pressure)
            lifts, load = lifts + 1, load + float(added)
        pressure, piezometers = rest_a_week(pressure)
        highest, mean = jax.device_get(piezometers)
print(f"{lifts} lifts, and {MM_PER_KPA * (load - mean):.0f} mm of settlement")
casebook.report(warm_up=3)
