# mypy: ignore-errors
"""Warps a map by diffusing its population, until each region's area is in proportion to its people."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

casebook.begin()
FRAMES, SUBSTEPS, SIDE = 120, 12, 4096
regions = np.random.default_rng(0).uniform(0.5, 4, (32, 32)).astype(np.float32)
spectrum = jnp.fft.rfft2(jax.device_put(regions.repeat(SIDE // 32, 0).repeat(SIDE // 32, 1)))
points = jax.device_put(np.indices((SIDE, SIDE), dtype=np.float32))
clock = jax.device_put(np.float32(200))


def drift(points, spectrum, clock, dt):
    down, across = 2 * jnp.pi * jnp.fft.fftfreq(SIDE)[:, None], 2 * jnp.pi * jnp.fft.rfftfreq(SIDE)
    density = jnp.fft.irfft2(spectrum * jnp.exp(-clock * (down**2 + across**2)))
    row, column = jnp.round(points).astype(jnp.int32) % SIDE
    here = density[row, column]
    slope = jnp.stack([density[(row + 1) % SIDE, column], density[row, (column + 1) % SIDE]]) - here
    return points - dt * slope / here


@jax.jit
def next_frame(points, spectrum, clock):
    for _ in range(SUBSTEPS):
        dt = 0.005 * clock
        points, clock = drift(points, spectrum, clock, dt), clock + dt
    return points, clock, points[:, ::64, ::64]


graticules = []
for _ in range(FRAMES):
    with casebook.step():
        points, clock, graticule = next_frame(points, spectrum, clock)
        graticules.append(np.array(graticule))
casebook.report(warm_up=4)
