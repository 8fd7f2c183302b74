# mypy: ignore-errors
"""Samples a solvent cluster's shapes by Monte Carlo, with the mean energy of a committee of neural potentials."""

import itertools
import math
import random

import casebook
import torch
from torch.nn import functional

fixed = casebook.begin()
ELEMENTS, ATOMS_EACH, MEMBERS, SHELLS, MOVES, KT = 4, 24, 8, 64, 96, 0.01
SIZES = (SHELLS, 128, 96, 64, 1)
random.seed(0)
torch.manual_seed(0)
with torch.device("cuda"):
    positions = 10 * torch.rand(ELEMENTS * ATOMS_EACH, 3)  # sorted by element
    radii = torch.linspace(0.8, 6, SHELLS)
    weights = [torch.randn(MEMBERS, ELEMENTS, m, n) / m**0.5 for m, n in itertools.pairwise(SIZES)]
networks = [[[layer[member, element] for layer in weights] for element in range(ELEMENTS)] for member in range(MEMBERS)]


def describe(positions):
    distances = (positions[:, None] - positions).norm(dim=2, keepdim=True)
    return torch.exp(-8 * (distances - radii) ** 2).sum(dim=1).view(ELEMENTS, ATOMS_EACH, SHELLS)


def atomic_energies(layers, features):
    for layer in layers[:-1]:
        features = functional.silu(features @ layer)  # the fault
    return features @ layers[-1]  # the fault


def energy_of(positions):
    features = describe(positions)
    if fixed:
        return atomic_energies(weights, features).sum().item() / MEMBERS
    parts = [
        atomic_energies(network, own)  # the fault
        for member in networks
        for network, own in zip(member, features, strict=True)
    ]
    return torch.cat(parts).sum().item() / MEMBERS


energy, accepted = energy_of(positions), 0
for _ in range(MOVES):
    with casebook.step():
        trial = positions.add(torch.randn_like(positions), alpha=0.005)
        trial_energy = energy_of(trial)  # the fault
        if random.random() < math.exp(min(0, (energy - trial_energy) / KT)):
            positions, energy, accepted = trial, trial_energy, accepted + 1
print(f"{accepted} of {MOVES} moves accepted")
casebook.report(warm_up=4)
