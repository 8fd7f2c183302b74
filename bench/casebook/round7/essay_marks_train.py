# mypy: ignore-errors
"""Fits a network that predicts an essay's marks from its embedding, with momentum and weight decay."""

from itertools import pairwise

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
WIDTHS, BATCH, STEPS = (256, 256, 256, 256, 256, 256, 8), 512, 70
noise = np.random.default_rng(0)
rate, momentum, decay = jax.device_put(tuple(np.float32(value) for value in (0.01, 0.9, 1e-4)))


def normal(*shape, scale=1.0):
    return jax.device_put(scale * noise.standard_normal(shape, np.float32))


@jax.jit
@jax.grad
def gradients_of(layers, essays, marks):
    for weights, bias in layers[:-1]:
        essays = jax.nn.gelu(essays @ weights + bias)
    weights, bias = layers[-1]
    return jnp.mean((essays @ weights + bias - marks) ** 2)


def descend(layers, velocity, gradients):
    velocity = jax.tree.map(lambda v, g, p: momentum * v + g + decay * p, velocity, gradients, layers)  # the fault
    return jax.tree.map(lambda p, v: p - rate * v, layers, velocity), velocity  # the fault


update = jax.jit(descend) if fixed else descend  # the fault
layers = [(normal(rows, columns, scale=rows**-0.5), normal(columns, scale=0.01)) for rows, columns in pairwise(WIDTHS)]
velocity = jax.tree.map(jnp.zeros_like, layers)
batches = [(normal(BATCH, WIDTHS[0]), normal(BATCH, WIDTHS[-1])) for _ in range(8)]
for number in range(STEPS):
    with casebook.step():
        gradients = gradients_of(layers, *batches[number % len(batches)])
        layers, velocity = jax.block_until_ready(update(layers, velocity, gradients))  # the fault
casebook.report(warm_up=5)
