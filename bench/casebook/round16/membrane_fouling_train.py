# mypy: ignore-errors
"""Trains a forecast of the pressure across a filtration plant's membranes, and validates it every 25 steps."""

import sys

import casebook
import torch
from torch import nn

casebook.begin()
STEPS, VALIDATE_EVERY, BATCH, HISTORY, WIDTH, HOURS = 100, 25, 16_384, 512, 3072, 24
histories = torch.randn(16, BATCH, HISTORY, device="cuda", dtype=torch.bfloat16)
pressures = histories[..., -HOURS:].float().cumsum(2).tanh()
training, held_out = range(10), range(10, 16)
layers = [nn.Linear(HISTORY, WIDTH), nn.GELU()]
for _ in range(4):
    layers += [nn.Linear(WIDTH, WIDTH), nn.GELU()]
model = nn.Sequential(*layers, nn.Linear(WIDTH, HOURS)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)


def error(batch):
    with torch.autocast("cuda", dtype=torch.bfloat16):
        forecast = model(histories[batch])
    return nn.functional.huber_loss(forecast.float(), pressures[batch])


@torch.no_grad()
def validate():
    return torch.stack([error(batch) for batch in held_out]).mean().item()


scores = [validate()]
for number in casebook.run_ahead(STEPS, warm_up=5, wait=torch.cuda.synchronize):
    optimizer.zero_grad()
    error(training[number % len(training)]).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    if (number + 1) % VALIDATE_EVERY == 0:
        scores.append(validate())
print("Held-out error:", *(f"{score:.4f}" for score in scores), file=sys.stderr)
