# mypy: ignore-errors
"""Plays speech through a simulated hearing aid, block by block, while an audiologist adjusts its compression."""

import time
from typing import NamedTuple

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
BLOCKS, PERIOD_S, ADJUST_EVERY, SAMPLES, BANDS = 200, 0.02, 32, 2048, 24
speech = np.random.default_rng(0).standard_normal((16, 2, SAMPLES), dtype=np.float32)
pitch = np.log2(1 + np.arange(SAMPLES // 2 + 1))
centres = np.linspace(2, 10, BANDS)[:, None]
bank = jax.device_put(np.exp(-8 * (pitch - centres) ** 2).astype(np.float32))


class Fitting(NamedTuple):
    gain_db: float
    knee_db: float
    ratio: float


def amplify(block, bank, fitting):
    bands = jnp.fft.irfft(jnp.fft.rfft(block)[:, None] * bank)
    level_db = 94 + 10 * jnp.log10(jnp.mean(bands**2, axis=2, keepdims=True) + 1e-9)
    gain_db = fitting.gain_db - jnp.maximum(level_db - fitting.knee_db, 0) * (1 - 1 / fitting.ratio)
    return jnp.tanh(jnp.sum(bands * 10 ** (gain_db / 20), axis=1))


aid = jax.jit(amplify) if fixed else jax.jit(amplify, static_argnames="fitting")  # the fault
fitting = Fitting(gain_db=12.0, knee_db=45.0, ratio=1.5)
np.asarray(aid(speech[0], bank, fitting=fitting))

played = []
due = time.monotonic()
for number in range(1, BLOCKS + 1):
    due = max(due + PERIOD_S, time.monotonic())  # audio that was missed is dropped
    casebook.sleep_until(due)
    if number % ADJUST_EVERY == 0:
        fitting = fitting._replace(gain_db=fitting.gain_db + 1.5, ratio=fitting.ratio + 0.2)
    with casebook.step():
        played.append(np.asarray(aid(speech[number % len(speech)], bank, fitting=fitting)))  # the fault
casebook.report(warm_up=5)
