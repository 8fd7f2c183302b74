# mypy: ignore-errors
"""Calibrates a bank of exam questions against pupils' answers, then estimates the skills of each school district."""

import casebook
import jax
import jax.numpy as jnp

casebook.begin()
jax.config.update("jax_default_matmul_precision", "highest")
PUPILS, QUESTIONS, PROFILES, SKILLS, ROUNDS, DISTRICTS = 8192, 4096, 4096, 8, 70, 50
profiles = jax.random.normal(jax.random.key(0), (PROFILES, SKILLS))
truth = 0.1 * jax.random.normal(jax.random.key(1), (SKILLS, QUESTIONS))


@jax.jit
def sit_exam(district):
    skill_key, luck_key = jax.random.split(jax.random.key(district))
    chances = jax.nn.sigmoid(jax.random.normal(skill_key, (PUPILS, SKILLS)) @ truth)
    return jax.random.bernoulli(luck_key, chances).astype(jnp.float32)


def likelihoods(loadings, answers):
    logits = profiles @ loadings
    return answers @ logits.T - jax.nn.softplus(logits).sum(1)


@jax.jit
def refine(loadings, answers):
    fit, slope = jax.value_and_grad(lambda at: jax.nn.logsumexp(likelihoods(at, answers), axis=1).mean())(loadings)
    return loadings + 0.5 * slope, fit


@jax.jit
def mean_skills(loadings, answers):
    return jax.nn.softmax(likelihoods(loadings, answers), axis=1).mean(0) @ profiles


pilot = sit_exam(2)
loadings = 0.01 * jax.random.normal(jax.random.key(3), truth.shape)
jax.block_until_ready((refine(loadings, pilot), mean_skills(loadings, pilot)))
fits, results = [], []
for _ in range(ROUNDS):
    with casebook.step():
        loadings, fit = refine(loadings, pilot)
        fits.append(float(fit))
for district in range(10, 10 + DISTRICTS):
    with casebook.step():
        results.append(jax.device_get(mean_skills(loadings, sit_exam(district))))
print(f"the fit rose by {fits[-1] - fits[0]:.1f}, and {len(results)} districts have their results")
casebook.report(warm_up=3)
