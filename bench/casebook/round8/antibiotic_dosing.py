# mypy: ignore-errors
"""Picks each patient's antibiotic regimen on a ward round: the one most likely to keep their trough in range."""

import functools
import itertools

import casebook
import jax
import jax.numpy as jnp

fixed = casebook.begin()
DRAWS, DOSES, PATIENTS = 1 << 23, 12, 9
REGIMENS = list(itertools.product((500.0, 750.0, 1000.0, 1500.0), (8.0, 12.0)))
variation = jnp.exp(0.3 * jax.random.normal(jax.random.key(0), (2, DRAWS)))


@jax.jit
def share_in_range(kilograms, kidney_flow, variation, milligrams, hours):
    litres = 0.7 * kilograms * variation[0]
    elimination = 0.045 * kidney_flow * variation[1] / litres
    trough = milligrams / litres * sum(jnp.exp(-elimination * hours * dose) for dose in range(1, DOSES + 1))
    return jnp.mean((trough > 10) & (trough < 20))


class Patient:
    def __init__(self, bed):
        self.kilograms = 55.0 + 6 * bed
        self.kidney_flow = 110.0 - 8 * bed

    @functools.partial(jax.jit, static_argnums=0)  # the fault
    def chance(self, variation, milligrams, hours):
        return share_in_range(self.kilograms, self.kidney_flow, variation, milligrams, hours)


def assess(patient, regimen):
    if fixed:
        return float(share_in_range(patient.kilograms, patient.kidney_flow, variation, *regimen))
    return float(patient.chance(variation, *regimen))  # the fault


orders = []
for patient in map(Patient, range(PATIENTS)):
    chances = {}
    for regimen in REGIMENS:
        with casebook.step():
            chances[regimen] = assess(patient, regimen)  # the fault
    orders.append(max(chances, key=chances.get))
print(f"{len(set(orders))} different regimens ordered")
casebook.report(warm_up=len(REGIMENS))
