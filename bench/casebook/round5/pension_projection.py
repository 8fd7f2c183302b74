# mypy: ignore-errors
"""Tells each member of a pension fund the chance of missing their goal, over a million market histories."""

import random

import casebook
import jax
import jax.numpy as jnp

fixed = casebook.begin()
YEARS, HISTORIES, MEMBERS, BOND_RETURN = 36, 1 << 20, 24, 0.02


@jax.jit
def draw_markets(key):
    return jnp.expm1(0.05 + 0.16 * jax.random.normal(key, (YEARS, HISTORIES)))


def chance_of_shortfall(markets, savings, deposit, in_shares, goal):
    def one_year(wealth, market):  # the fault
        growth = 1 + in_shares * market + (1 - in_shares) * BOND_RETURN
        return wealth * growth + deposit, None

    wealth, _ = jax.lax.scan(one_year, jnp.full(HISTORIES, savings, jnp.float32), markets)  # the fault
    return jnp.mean(wealth < goal)


project = jax.jit(chance_of_shortfall) if fixed else chance_of_shortfall  # the fault
markets = draw_markets(jax.random.key(0)).block_until_ready()
chance = random.Random(0)
at_risk = 0
for _ in range(MEMBERS):
    savings, deposit, in_shares = chance.uniform(0, 9e4), chance.uniform(2e3, 9e3), chance.uniform(0.2, 0.9)
    with casebook.step():
        at_risk += float(project(markets, savings, deposit, in_shares, 5e5)) > 0.25  # the fault
print(f"{at_risk} of {MEMBERS} members should save more")
casebook.report(warm_up=2)
