# mypy: ignore-errors
"""Adjusts a photomask by gradient descent, until the image that it casts on a wafer matches the chip's layout."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

SIDE, STEPS = 2048, 600
drawn = np.kron(np.random.default_rng(0).random((64, 64)) < 0.3, np.ones((32, 32))).astype(np.float32)
across, down = np.meshgrid(np.fft.fftfreq(SIDE), np.fft.fftfreq(SIDE))
sources = ((0.01, 0), (-0.01, 0), (0, 0.01), (0, -0.01))
passed = np.stack([np.hypot(across - x, down - y) < 0.03 for x, y in sources]).astype(np.float32)
casebook.begin()


def print_error(mask, pupils, layout):
    spectrum = jnp.fft.fft2(jax.nn.sigmoid(4 * mask).astype(jnp.complex64))
    fields = jnp.fft.ifft2(pupils * spectrum)
    exposure = jnp.mean(fields.real**2 + fields.imag**2, axis=0)
    return jnp.sum((jax.nn.sigmoid(25 * (exposure - 0.3)) - layout) ** 2)


@jax.jit
def improve(mask, pupils, layout):
    error, slope = jax.value_and_grad(print_error)(mask, pupils, layout)
    return mask - 0.2 * slope, error


mask, pupils, layout = jax.device_put((drawn - 0.5, passed, drawn))
steps = casebook.run_ahead(STEPS, warm_up=10, wait=lambda: mask.block_until_ready())
for number in steps:
    mask, error = improve(mask, pupils, layout)
    if number % 100 == 0:
        print(f"step {number}: error {float(error):.0f}")
