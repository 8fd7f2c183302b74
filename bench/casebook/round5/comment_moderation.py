# mypy: ignore-errors
"""Trains a model that flags forum comments under 16 rules, and tracks each rule's area under the ROC curve."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import casebook
import jax
import jax.numpy as jnp
import numpy as np

BATCH, HELD_OUT, RULES, STEPS = 32768, 65536, 16, 400
SIZES = (128, 1024, 1024, 1024, 1024, RULES)
noise = np.random.default_rng(0)
comments = noise.standard_normal((HELD_OUT + 4 * BATCH, SIZES[0]), np.float32)
flags = comments[:, :RULES] > 1
start = [noise.standard_normal((rows, columns), np.float32) / rows**0.5 for rows, columns in pairwise(SIZES)]
fixed = casebook.begin()


@jax.jit
def predict(weights, inputs):
    for weight in weights[:-1]:
        inputs = jax.nn.relu(inputs.astype(jnp.bfloat16) @ weight.astype(jnp.bfloat16))
    return (inputs @ weights[-1].astype(jnp.bfloat16)).astype(jnp.float32)


@jax.jit
def train(weights, inputs, targets):
    def loss_of(weights):
        logits = predict(weights, inputs)
        return jnp.mean(jax.nn.softplus(jnp.where(targets, -logits, logits)))

    return jax.tree.map(lambda weight, slope: weight - 0.1 * slope, weights, jax.grad(loss_of)(weights))


def record_areas(number, scores):
    order = np.argsort(np.asarray(scores).T, axis=1, kind="stable")  # the fault
    hits = np.take_along_axis(flags[:HELD_OUT].T, order, axis=1)  # the fault
    areas[number] = (np.cumsum(~hits, axis=1) * hits).sum(1) / (hits.sum(1) * (~hits).sum(1))  # the fault


weights, held_out = jax.device_put((start, comments[:HELD_OUT]))
firsts = range(HELD_OUT, len(comments), BATCH)
batches = jax.device_put([(comments[first : first + BATCH], flags[first : first + BATCH]) for first in firsts])
areas = {}
record_areas(0, predict(weights, held_out))
with ThreadPoolExecutor(3) as background:
    for number in range(1, STEPS + 1):
        with casebook.step():
            weights = jax.block_until_ready(train(weights, *batches[number % len(batches)]))
            if number % 50 == 25:
                scores = predict(weights, held_out).block_until_ready()
                if fixed:
                    background.submit(record_areas, number, scores)
                else:
                    record_areas(number, scores)  # the fault
print(f"mean area {areas[max(areas)].mean():.3f}")
casebook.report(warm_up=10)
