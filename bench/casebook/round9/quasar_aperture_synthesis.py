# mypy: ignore-errors
"""Images a quasar from an interferometer's visibilities by direct Fourier sums, then the beam that blurs the image."""

import functools

import casebook
import jax
import jax.numpy as jnp
import numpy as np

BASELINES, PIXELS, SCANS = 8192, 2048, 80
rng = np.random.default_rng(0)
radius, bearing = rng.uniform(20, 900, BASELINES), rng.uniform(0, 2 * np.pi, BASELINES)


def observe(scan):
    """The Earth turns the baselines a little between scans. The source has a core and one knot in its jet."""
    u, v = radius * np.cos(bearing + 0.01 * scan), radius * np.sin(bearing + 0.01 * scan)
    visibility = 1 + 0.3 * np.exp(-2j * np.pi * (0.05 * u + 0.02 * v)) + rng.normal(0, 0.5, BASELINES)
    return u.astype(np.float32), v.astype(np.float32), visibility.astype(np.complex64)


@functools.partial(jax.jit, donate_argnums=0)
def add_scan(image, u, v, visibility):
    sky = jnp.linspace(-0.5, 0.5, PIXELS)
    east = jnp.exp(2j * jnp.pi * u[:, None] * sky) * visibility[:, None]
    north = jnp.exp(2j * jnp.pi * v[:, None] * sky)
    return image + jnp.matmul(north.T, east, precision="highest").real / (BASELINES * SCANS)


observed = [observe(scan) for scan in range(SCANS)]
casebook.begin()
scans = jax.device_put(observed)
point_source = jax.device_put(np.ones(BASELINES, np.complex64))
maps = {name: jax.device_put(np.zeros((PIXELS, PIXELS), np.float32)) for name in ("image", "beam")}
jobs = [("image", *scan) for scan in scans] + [("beam", u, v, point_source) for u, v, _ in scans]

for job in casebook.run_ahead(len(jobs), warm_up=3, wait=lambda: jax.block_until_ready(maps)):
    name, *scan = jobs[job]
    maps[name] = add_scan(maps[name], *scan)
