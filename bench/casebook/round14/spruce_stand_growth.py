# mypy: ignore-errors
"""Grows each surveyed stand of spruce for thirty years, tree by tree, to forecast its basal area."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
STANDS, YEARS, MOST_TREES, SIDE_M = 32, 30, 16_384, 300
rng = np.random.default_rng(0)


def survey():
    """A row each for the trees' eastings, northings and diameters, in metres."""
    count = rng.integers(12_000, MOST_TREES)
    rows = [rng.uniform(0, SIDE_M, count), rng.uniform(0, SIDE_M, count), rng.uniform(0.08, 0.3, count)]
    return np.array(rows, dtype=np.float32)


@jax.jit
def basal_area(trees):
    east, north, diameters = trees[0], trees[1], trees[2]

    def grow(_, diameters):
        squared = (east[:, None] - east) ** 2 + (north[:, None] - north) ** 2
        crowding = jnp.sum(diameters / (1 + squared), axis=1)
        return diameters * (1 + 0.04 / (1 + crowding))

    return jnp.pi / 4 * jnp.sum(jax.lax.fori_loop(0, YEARS, grow, diameters) ** 2)


stands = [survey() for _ in range(STANDS)]
forecasts = []
for trees in stands:
    with casebook.step():
        if fixed:
            trees = np.pad(trees, ((0, 0), (0, MOST_TREES - trees.shape[1])))  # trees of no width crowd nobody
        forecasts.append(float(basal_area(trees)))  # the fault
casebook.report(warm_up=2)
