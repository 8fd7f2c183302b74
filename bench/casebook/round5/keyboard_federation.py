# mypy: ignore-errors
"""Folds the updates that phones send into a keyboard's next-key model, and validates it after each round."""

import random

import casebook
import torch
from torch import nn

fixed = casebook.begin()
torch.set_grad_enabled(False)
torch.set_float32_matmul_precision("high")
WIDTH, KEYS, PHONES, ROUNDS = 256, 64, 8, 30
blocks = [module for _ in range(24) for module in (nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU())]
model = nn.Sequential(*blocks, nn.Linear(WIDTH, KEYS)).cuda()
weights = list(model.parameters())
updates = [[torch.empty_like(weight).normal_(std=1e-4) for weight in weights] for _ in range(PHONES)]
contexts = torch.randn(8192, WIDTH, device="cuda")
pressed = torch.randint(KEYS, (len(contexts),), device="cuda")


def fold_in(update, share):
    if fixed:
        torch._foreach_add_(weights, update, alpha=share)
    else:
        for weight, change in zip(weights, update, strict=True):  # the fault
            weight.add_(change, alpha=share)  # the fault


chance = random.Random(0)
losses = []
for _ in range(ROUNDS):
    typed = [chance.randrange(100, 5000) for _ in range(PHONES)]
    with casebook.step():
        for update, count in zip(updates, typed, strict=True):
            fold_in(update, count / sum(typed))  # the fault
        losses.append(nn.functional.cross_entropy(model(contexts), pressed).item())
print(f"best validation loss {min(losses):.3f}")
casebook.report(warm_up=3)
