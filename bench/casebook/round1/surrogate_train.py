# mypy: ignore-errors
"""Fits a surrogate model by gradient descent, and looks at the loss now and then."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

casebook.begin()
ROWS, WIDTH = 16384, 2048
rng = np.random.default_rng(0)


def noise(rows, scale):
    return jax.device_put(((rng.random((rows, WIDTH), dtype=np.float32) - 0.5) * scale).astype(jnp.bfloat16))


def loss_of(weights, x):
    y = x
    for layer in weights:
        y = jnp.tanh(y @ layer)
    return jnp.mean(jnp.square((y - x).astype(jnp.float32)))


@jax.jit
def update(weights, x):
    loss, gradients = jax.value_and_grad(loss_of)(weights, x)
    return [w - 0.01 * g for w, g in zip(weights, gradients, strict=True)], loss


def wait():
    jax.block_until_ready(weights)


weights, samples = [noise(WIDTH, 0.05) for _ in range(4)], noise(ROWS, 1.0)
history = []
for step in casebook.run_ahead(100, warm_up=3, wait=wait):
    weights, loss = update(weights, samples)
    if step % 20 == 0:
        history.append(float(loss))
