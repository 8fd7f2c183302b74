# mypy: ignore-errors
"""Learns to infer the deep half of a float's salinity profile from its shallow half."""

import itertools

import casebook
import jax
import jax.numpy as jnp
import numpy as np

PROFILES, LEVELS, WIDTH, BATCH, EPOCHS = 1 << 17, 256, 4096, 8192, 8
BATCHES = PROFILES // BATCH
rng = np.random.default_rng(0)
archive = rng.standard_normal((PROFILES, LEVELS), np.float32).cumsum(axis=1) / 16
sizes = itertools.pairwise([LEVELS // 2, WIDTH, WIDTH, LEVELS // 2])
layers = [rng.standard_normal((inputs, outputs), np.float32) / inputs**0.5 for inputs, outputs in sizes]


def error(layers, batch):
    guess, deep = jnp.split(batch, 2, axis=1)
    for layer in layers[:-1]:
        guess = jax.nn.relu(guess @ layer)
    return jnp.mean((guess @ layers[-1] - deep) ** 2)


@jax.jit
def train(layers, profiles, first):
    loss, slopes = jax.value_and_grad(error)(layers, jax.lax.dynamic_slice_in_dim(profiles, first, BATCH))
    return [layer - 0.01 * slope for layer, slope in zip(layers, slopes, strict=True)], loss


@jax.jit
def reorder(profiles, order):
    return profiles[order]


def shuffled(profiles):
    if fixed:
        return reorder(profiles, rng.permutation(PROFILES).astype(np.int32))
    rng.shuffle(archive)  # the fault
    return jax.device_put(archive)  # the fault


fixed = casebook.begin()
layers, profiles = jax.device_put((layers, archive))
losses = []
for _, batch in itertools.product(range(EPOCHS), range(BATCHES)):
    with casebook.step():
        if batch == 0:
            profiles = shuffled(profiles)  # the fault
        layers, loss = train(layers, profiles, batch * BATCH)
        losses.append(float(loss))
print(f"the error fell from {losses[0]:.3f} to {losses[-1]:.3f}")
casebook.report(warm_up=BATCHES)
