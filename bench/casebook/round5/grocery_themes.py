# mypy: ignore-errors
"""Finds shopping themes in a supermarket's loyalty data, by non-negative matrix factorisation."""

import casebook
import cupy as cp
import numpy as np

HOUSEHOLDS, PRODUCTS, THEMES, PASSES, UPDATES = 8192, 8192, 512, 50, 4
noise = np.random.default_rng(0)
receipts = noise.integers(0, 6, (HOUSEHOLDS, PRODUCTS), np.uint8)
first_guess = noise.random((2, HOUSEHOLDS * THEMES), np.float32) * 0.1
casebook.begin()

rescale = cp.ElementwiseKernel("T seen, T fitted", "T factor", "factor *= seen / (fitted + (T)1e-9)", "rescale")
bought = cp.log1p(cp.asarray(receipts).astype(cp.float32))
tastes = cp.asarray(first_guess[0].reshape(HOUSEHOLDS, THEMES))
themes = cp.asarray(first_guess[1].reshape(THEMES, PRODUCTS))
total = float((bought * bought).sum())


def update():
    """Returns the two products from which the fit's error follows."""
    rescale(tastes.T @ bought, (tastes.T @ tastes) @ themes, themes)
    seen, likeness = bought @ themes.T, themes @ themes.T
    rescale(seen, tastes @ likeness, tastes)
    return seen, likeness


errors = []
for _ in range(PASSES):
    with casebook.step():
        for _ in range(UPDATES):
            seen, likeness = update()
        errors.append(total + float((tastes * (tastes @ likeness - 2 * seen)).sum()))
print(f"{errors[-1] / total:.1%} is left unexplained")
casebook.report(warm_up=3)
