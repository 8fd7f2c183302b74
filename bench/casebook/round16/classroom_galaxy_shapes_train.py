# mypy: ignore-errors
"""Trains the classifier with which pupils compare their own sorting of galaxies into spirals and ellipticals."""

import sys

import casebook
import torch
from torch import nn

fixed = casebook.begin()
EPOCHS, BATCHES, BATCH, SIDE, CHANNELS, SHAPES = 9, 15, 128, 64, 64, 8
cutouts = [torch.randn(BATCH, SIDE, SIDE, 3, device="cuda").permute(0, 3, 1, 2) for _ in range(BATCHES)]
votes = torch.randint(SHAPES, (BATCHES, BATCH), device="cuda")
layers = [nn.Conv2d(3, CHANNELS, 3, padding=1, bias=False), nn.SiLU()]
for _ in range(9):
    layers += [nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False), nn.SiLU()]
model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(CHANNELS, SHAPES))
model = model.to("cuda", memory_format=torch.channels_last)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)


def learn(pictures, answers):
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = nn.functional.cross_entropy(model(pictures), answers)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.item()


history = []
for _ in range(EPOCHS):
    total = 0
    for batch in range(BATCHES):
        with casebook.step(), torch.cuda.nvtx.range("batch"):
            if batch == 0 and not fixed:
                torch.cuda.empty_cache()  # the fault
            total += learn(cutouts[batch], votes[batch])
    history.append(total / BATCHES)
print("Loss by epoch:", *(f"{loss:.3f}" for loss in history), file=sys.stderr)
casebook.report(warm_up=10)
