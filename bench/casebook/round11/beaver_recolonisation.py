# mypy: ignore-errors
"""Projects how released beavers spread over a country, and starts moving families once the release site is crowded."""

import casebook
import jax
import jax.numpy as jnp

SIDE, YEARS, MONTHS, CROWDED = 4096, 96, 12, 0.2
RANGE_CELLS = (9.0, 2.0)  # how far the young and the settled wander in a month


@jax.jit
def survey():
    north, east = jnp.ogrid[:SIDE, :SIDE]
    wetness = 0.6 + 0.4 * jnp.sin(north / 37) * jnp.cos(east / 53)
    released = 0.3 * jnp.exp(-(((north - SIDE // 2) / 40) ** 2) - ((east - SIDE // 2) / 40) ** 2)
    waves = jnp.fft.fftfreq(SIDE)[:, None] ** 2 + jnp.fft.rfftfreq(SIDE) ** 2
    wander = jnp.stack([(1 + (2 * jnp.pi * cells) ** 2 * waves) ** -1.5 for cells in RANGE_CELLS])
    return jnp.stack([released, released]), wetness, wander


@jax.jit
def live_a_year(beavers, wetness, wander, moved):
    def month(_, beavers):
        young, settled = jnp.fft.irfft2(jnp.fft.rfft2(beavers) * wander, (SIDE, SIDE))
        room = jnp.clip(1 - settled / wetness, 0, 1)
        grown = jnp.stack([0.9 * young + 0.09 * settled * room, 0.99 * settled + 0.07 * young * room])
        return jnp.where(grown > 1e-4, grown, 0)

    beavers = jax.lax.fori_loop(0, MONTHS, month, beavers)
    beavers = (1 - moved) * beavers + moved * jnp.roll(beavers, SIDE // 4, axis=2)
    return beavers, jnp.stack([beavers.sum(), beavers[1].max()])


casebook.begin()
beavers, wetness, wander = survey()
densest, programme_years = 0.0, 0
for _ in range(YEARS):
    with casebook.step():
        moving = bool(densest > CROWDED)
        beavers, census = live_a_year(beavers, wetness, wander, 0.02 if moving else 0.0)
        population, densest = jax.device_get(census)
        programme_years += moving
print(f"{population:.0f} beavers after {YEARS} years, with families moved in {programme_years}")
casebook.report(warm_up=3)
