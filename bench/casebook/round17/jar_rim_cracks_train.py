# mypy: ignore-errors
"""Trains a detector of cracks in the rims of glass jars, on unrolled photos that are turned and relit at random."""

import random

import casebook
import torch
from torch import nn

fixed = casebook.begin()
STEPS, BATCH, HEIGHT, AROUND = 44, 128, 32, 256
random.seed(0)
rims = torch.rand(8, BATCH, HEIGHT, AROUND, device="cuda")
cracked = torch.randint(2, (8, BATCH), device="cuda")
columns = torch.arange(AROUND, device="cuda")
model = nn.Sequential(nn.Flatten(), nn.Linear(HEIGHT * AROUND, 2048), nn.ReLU(), nn.Linear(2048, 2)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)


def augment(rim):
    turned = rim.roll(random.randrange(1, AROUND), dims=1)  # the fault
    relit = turned ** random.uniform(0.7, 1.4) * random.uniform(0.8, 1.2)  # the fault
    return relit.clamp(0, 1)  # the fault


def augment_all(batch):
    shifts = torch.randint(1, AROUND, (BATCH, 1, 1), device="cuda")
    turned = batch.gather(2, ((columns - shifts) % AROUND).expand_as(batch))
    gamma, gain = torch.rand(2, BATCH, 1, 1, device="cuda")
    return (turned ** (0.7 + 0.7 * gamma) * (0.8 + 0.4 * gain)).clamp(0, 1)


for number in casebook.run_ahead(STEPS, warm_up=4, wait=torch.cuda.synchronize):
    batch = rims[number % len(rims)]
    with torch.cuda.nvtx.range("augment"):
        photos = augment_all(batch) if fixed else torch.stack([augment(rim) for rim in batch])  # the fault
    with torch.cuda.nvtx.range("learn"):
        loss = nn.functional.cross_entropy(model(photos), cracked[number % len(rims)])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
