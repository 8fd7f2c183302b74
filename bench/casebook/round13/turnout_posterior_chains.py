# mypy: ignore-errors
"""Samples the posterior of a logistic model of election turnout, with many Langevin chains at once."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

casebook.begin()
DRAWS, THINNING, ELECTORS, TRAITS, CHAINS, RATE = 100, 10, 65536, 1024, 2048, 1e-3


@jax.jit
def make_panel(key):
    traits_key, votes_key = jax.random.split(key)
    traits = jax.random.normal(traits_key, (ELECTORS, TRAITS), jnp.bfloat16) / TRAITS**0.5
    return traits, jax.random.bernoulli(votes_key, 0.65, (ELECTORS, 1)).astype(jnp.bfloat16)


@jax.jit
def draw(effects, key, traits, voted):
    def move(effects, noise_key):
        surprise = voted - jax.nn.sigmoid(traits @ effects.astype(jnp.bfloat16))
        gradient = (traits.T @ surprise).astype(jnp.float32) - effects
        return effects + RATE * gradient + (2 * RATE) ** 0.5 * jax.random.normal(noise_key, effects.shape), None

    key, moves_key = jax.random.split(key)
    effects, _ = jax.lax.scan(move, effects, jax.random.split(moves_key, THINNING))
    return effects, key, effects.mean(axis=1)


traits, voted = make_panel(jax.random.key(0))
effects, key = jax.device_put(np.zeros((TRAITS, CHAINS), np.float32)), jax.random.key(1)
means = []
for _ in range(DRAWS):
    with casebook.step():
        effects, key, mean = draw(effects, key, traits, voted)
        means.append(np.asarray(mean))
casebook.report(warm_up=5)
