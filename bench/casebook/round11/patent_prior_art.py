# mypy: ignore-errors
"""Finds the earlier patent that comes closest to each claim that an examiner pastes in."""

import time

import casebook
import jax
import jax.numpy as jnp
import numpy as np

WORDS, WIDTH, PATENTS, LONGEST, CLAIMS = 20000, 256, 200_000, 512, 48
rng = np.random.default_rng(0)
parameters = {
    "words": rng.standard_normal((WORDS, WIDTH), np.float32),
    "mix": rng.standard_normal((WIDTH, WIDTH), np.float32) / 16,
    "patents": rng.standard_normal((PATENTS, WIDTH), np.float32),
}


@jax.jit
def closest(parameters, tokens):
    states = parameters["words"][tokens]
    real = tokens > 0
    attention = jax.nn.softmax(jnp.where(real, states @ parameters["mix"] @ states.T / 16, -1e9))
    claim = jnp.where(real[:, None], attention @ states, 0).sum(axis=0) / real.sum()
    return jnp.argmax(parameters["patents"] @ claim)


def to_full_length(tokens):
    """The model is compiled for one length."""
    pad = np.pad if fixed else jnp.pad  # the fault
    return pad(tokens, (0, LONGEST - len(tokens)))  # the fault


def search(tokens):
    return int(closest(parameters, to_full_length(tokens)))  # the fault


fixed = casebook.begin()
parameters = jax.device_put(parameters)
search(np.ones(100, np.int32))

cited = set()
for _ in range(CLAIMS):
    time.sleep(rng.uniform(0.003, 0.015))
    claim = rng.integers(1, WORDS, rng.integers(40, LONGEST), dtype=np.int32)
    with casebook.step():
        cited.add(search(claim))  # the fault
print(f"{len(cited)} patents cited against {CLAIMS} claims")
casebook.report(warm_up=3)
