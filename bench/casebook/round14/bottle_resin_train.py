# mypy: ignore-errors
"""Trains a recycling line to tell a bottle's resin from its near-infrared spectrum."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import casebook
import numpy as np
import torch
from torch import nn

fixed = casebook.begin()
STEPS, BATCH, BANDS, WIDTH, RESINS, AHEAD = 120, 4096, 320, 4096, 7, 4
library = np.random.default_rng(0).random((RESINS * 500, BANDS), dtype=np.float32)
spectra_slots = torch.empty(AHEAD + 1, BATCH, BANDS).pin_memory()
resin_slots = torch.empty(AHEAD + 1, BATCH, dtype=torch.int64).pin_memory()
layers = [nn.Linear(BANDS, WIDTH, device="cuda"), nn.ReLU()]
for _ in range(4):
    layers += [nn.Linear(WIDTH, WIDTH, device="cuda"), nn.ReLU()]
model = nn.Sequential(*layers, nn.Linear(WIDTH, RESINS, device="cuda"))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)


def make_batch(number):
    """Adds sensor noise and dirt to clean spectra, as the belt will."""
    rng = np.random.default_rng(number)
    chosen = rng.integers(len(library), size=BATCH)
    noisy = library[chosen] * rng.random((BATCH, 1), dtype=np.float32)
    noisy += 0.02 * rng.standard_normal((BATCH, BANDS), dtype=np.float32)
    spectra, resins = spectra_slots[number % (AHEAD + 1)], resin_slots[number % (AHEAD + 1)]
    np.subtract(noisy, noisy.mean(axis=1, keepdims=True), out=spectra.numpy())
    resins.numpy()[:] = chosen % RESINS
    return spectra, resins


losses = []
with ThreadPoolExecutor(AHEAD) as loaders:
    coming = deque(loaders.submit(make_batch, number) for number in range(AHEAD if fixed else 0))
    for number in range(STEPS):
        with casebook.step():
            if fixed:
                spectra, resins = coming.popleft().result()
                coming.append(loaders.submit(make_batch, number + AHEAD))
            else:
                spectra, resins = make_batch(number)  # the fault
            spectra, resins = spectra.cuda(non_blocking=True), resins.cuda(non_blocking=True)
            with torch.autocast("cuda", dtype=torch.bfloat16):
                loss = nn.functional.cross_entropy(model(spectra), resins)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
casebook.report(warm_up=8)
