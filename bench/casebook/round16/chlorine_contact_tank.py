# mypy: ignore-errors
"""Simulates the chlorine in a contact tank through a day's changes of dose, and follows what is left at the outlet."""

import sys

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
INTERVALS, SUBSTEPS, ACROSS, ALONG = 96, 24, 2048, 3072
doses = (1.2 + 0.4 * np.sin(np.linspace(0, 2 * np.pi, INTERVALS))).astype(np.float32)
flow = jnp.asarray(0.5 * np.sin(np.linspace(0.1, np.pi - 0.1, ACROSS, dtype=np.float32))[:, None])


@jax.jit
def advance(chlorine, dose):
    def substep(_, field):
        edged = jnp.pad(field, 1, constant_values=dose)
        upstream, downstream = edged[1:-1, :-2], edged[1:-1, 2:]
        mixing = upstream + downstream + edged[:-2, 1:-1] + edged[2:, 1:-1] - 4 * field
        return field + flow * (upstream - field) + 0.1 * mixing - 4e-4  # the water's demand for chlorine

    chlorine = jax.lax.fori_loop(0, SUBSTEPS, substep, chlorine)
    return chlorine, chlorine[:, -8].mean()


chlorine = jnp.ones((ACROSS, ALONG), dtype=jnp.float32)
residuals = []


def wait():
    jax.block_until_ready(chlorine)


for interval in casebook.run_ahead(INTERVALS, warm_up=4, wait=wait):
    chlorine, residual = advance(chlorine, doses[interval])  # the fault
    # A constant demand can take a cell below zero.
    if fixed:
        chlorine = jnp.maximum(chlorine, 0)
    else:
        chlorine = np.maximum(chlorine, 0)  # the fault
    residuals.append(residual)
print(f"The day ends with {float(residuals[-1]):.2f} mg/l at the outlet", file=sys.stderr)
