# mypy: ignore-errors
"""Trains a denoiser of drum patterns, and keeps a moving average of its weights to sample from."""

import casebook
import torch
from torch import nn

HITS, WIDTH, GROOVES, BATCH, STEPS, DECAY = 16 * 32, 2048, 32768, 2048, 100, 0.99


class MovingAverage:
    def __init__(self, model, device):
        self.live = [weight.detach() for weight in model.parameters()]
        self.shadow = [weight.to(device, copy=True) for weight in self.live]

    def update(self):
        for shadow, weight in zip(self.shadow, self.live, strict=True):
            shadow.lerp_(weight.to(shadow.device), 1 - DECAY)  # the fault


torch.manual_seed(0)
hidden = [layer for _ in range(3) for layer in (nn.Linear(WIDTH, WIDTH), nn.SiLU())]
model = nn.Sequential(nn.Linear(HITS, WIDTH), nn.SiLU(), *hidden, nn.Linear(WIDTH, HITS))

fixed = casebook.begin()
model.cuda()
grooves = (torch.rand(GROOVES, HITS, device="cuda") < 0.15).float()
optimizer = torch.optim.AdamW(model.parameters(), lr=2e-4, fused=True)
average = MovingAverage(model, "cuda" if fixed else "cpu")  # the fault

for _ in casebook.run_ahead(STEPS, warm_up=5, wait=torch.cuda.synchronize):
    clean = grooves[torch.randint(GROOVES, (BATCH,), device="cuda")]
    noise = torch.randn_like(clean)
    loss = nn.functional.mse_loss(model(clean.lerp(noise, torch.rand(BATCH, 1, device="cuda"))), noise - clean)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    average.update()  # the fault
