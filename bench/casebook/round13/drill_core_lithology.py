# mypy: ignore-errors
"""Names the rock in each centimetre of a drill core, from its X-ray fluorescence log."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
HOLES, LONGEST, ELEMENTS, WIDTH, ROCKS = 24, 32768, 32, 1024, 16
rng = np.random.default_rng(0)
logs = [rng.random((length, ELEMENTS), np.float32) for length in rng.integers(LONGEST // 2, LONGEST, HOLES)]


def matrix(rows, columns):
    return jax.device_put(rng.standard_normal((rows, columns), np.float32) / np.float32(rows**0.5))


weights = matrix(ELEMENTS, WIDTH), [matrix(WIDTH, WIDTH) for _ in range(4)], matrix(WIDTH, ROCKS)


@jax.jit
def classify(weights, log):
    first, layers, last = weights
    features = log @ first
    for depth, layer in enumerate(layers):
        # Each layer looks further up the hole and never down it, so padding at the end changes nothing.
        above = jnp.pad(features, ((2**depth, 0), (0, 0)))[: len(log)]
        features = jax.nn.relu((features + above) @ layer)
    return jnp.argmax(features @ last, axis=1)


thicknesses = []
for log in logs:
    with casebook.step():
        length = len(log)
        if fixed:
            log = np.pad(log, ((0, LONGEST - length), (0, 0)))
        rocks = np.asarray(classify(weights, log))[:length]  # the fault
        thicknesses.append(np.bincount(rocks, minlength=ROCKS))
casebook.report(warm_up=2)
