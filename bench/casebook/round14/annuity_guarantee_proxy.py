# mypy: ignore-errors
"""Fits a network to the cost of an annuity's guarantee, so that a solvency run needs no nested simulation."""

import itertools

import casebook
import jax
import jax.numpy as jnp
import numpy as np

casebook.begin()
STEPS, SCENARIOS, FACTORS, WIDTH, RATE = 120, 16_384, 128, 4096, 1e-4
rng = np.random.default_rng(0)
sizes = [FACTORS, WIDTH, WIDTH, WIDTH, WIDTH, 8]
weights = [
    jax.device_put(rng.standard_normal((rows, columns), dtype=np.float32) / np.float32(rows**0.5))
    for rows, columns in itertools.pairwise(sizes)
]
key = jax.random.key(0)


def error(weights, shocks, costs):
    hidden = shocks.astype(jnp.bfloat16)
    for matrix in weights[:-1]:
        hidden = jax.nn.relu(hidden @ matrix.astype(jnp.bfloat16))
    return jnp.mean((hidden @ weights[-1].astype(jnp.bfloat16) - costs) ** 2)


@jax.jit
def improve(weights, key):
    key, draw = jax.random.split(key)
    shocks = jax.random.normal(draw, (SCENARIOS, FACTORS))
    fund = jnp.exp(0.02 * shocks.sum(axis=1, keepdims=True))
    costs = jnp.maximum(jnp.linspace(0.8, 1.5, sizes[-1]) - fund, 0)
    loss, slopes = jax.value_and_grad(error)(weights, shocks, costs)
    return [matrix - RATE * slope for matrix, slope in zip(weights, slopes, strict=True)], key, loss


def wait():
    jax.block_until_ready(weights)


losses = []
for number in casebook.run_ahead(STEPS, warm_up=5, wait=wait):
    weights, key, loss = improve(weights, key)
    losses.append(loss)
    if number >= 3:
        losses[number - 3].block_until_ready()  # bounds the copies of the weights that are in flight
