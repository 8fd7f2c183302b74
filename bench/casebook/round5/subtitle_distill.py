# mypy: ignore-errors
"""Distils a subtitle encoder into a shallower one, logging every step's loss and validating now and then."""

import casebook
import torch
from torch import nn
from torch.cuda import nvtx

casebook.begin()
WIDTH, BATCH, STEPS = 2048, 16384, 130


def encoder(depth):
    with torch.device("cuda"):
        layers = [module for _ in range(depth - 1) for module in (nn.Linear(WIDTH, WIDTH), nn.SiLU())]
        return nn.Sequential(*layers, nn.Linear(WIDTH, WIDTH)).bfloat16()


teacher, student = encoder(8).requires_grad_(False), encoder(4)
optimizer = torch.optim.AdamW(student.parameters(), lr=2e-4, fused=True)
*training, held_out = torch.randn(4, BATCH, WIDTH, device="cuda", dtype=torch.bfloat16)


def mismatch(lines):
    target = teacher(lines)
    return nn.functional.mse_loss(student(lines), target)


@torch.no_grad()
def validate():
    with nvtx.range("validate"):
        return mismatch(held_out).item()


losses, best = [], validate()
for number in range(1, STEPS + 1):
    with casebook.step():
        with nvtx.range("train"):
            loss = mismatch(training[number % len(training)])
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        if number % 30 == 0:
            best = min(best, validate())
print(f"training loss {losses[-1]:.5f}, best validation loss {best:.5f}")
casebook.report(warm_up=5)
