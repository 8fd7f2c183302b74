# mypy: ignore-errors
"""Trains a stand-in for the wind tunnel, which gives the pressure at any point of a tower's facade."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import casebook
import numpy as np
import torch
from torch import nn

fixed = casebook.begin()
STEPS, SAVE_EVERY, BATCH, FEATURES, WIDTH = 170, 40, 32_768, 32, 1024
taps = torch.randn(8, BATCH, FEATURES, device="cuda")
pressures = taps[..., :4].sin().sum(2, keepdim=True)
layers = [nn.Linear(FEATURES, WIDTH), nn.SiLU()]
for _ in range(10):
    layers += [nn.Linear(WIDTH, WIDTH), nn.SiLU()]
model = nn.Sequential(*layers, nn.Linear(WIDTH, 1)).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=2e-4, fused=True)
weights = model.state_dict()
staging = {name: torch.empty(each.shape).pin_memory() for name, each in weights.items()} if fixed else {}


def save(path, tensors):
    np.savez(path, **{name: each.cpu().numpy() for name, each in tensors.items()})  # the fault


losses, saving = [], None
with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as writer:
    for number in range(1, STEPS + 1):
        with casebook.step(), torch.cuda.nvtx.range("step"):
            with torch.autocast("cuda", dtype=torch.bfloat16):
                predicted = model(taps[number % len(taps)])
            loss = nn.functional.mse_loss(predicted.float(), pressures[number % len(taps)])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
            if number % SAVE_EVERY == 0:
                path = Path(folder) / f"step{number}.npz"
                if fixed:
                    if saving:
                        saving.result()  # it still reads the staging buffers
                    for name, each in weights.items():
                        staging[name].copy_(each, non_blocking=True)
                    torch.cuda.synchronize()
                    saving = writer.submit(save, path, staging)
                else:
                    save(path, weights)  # the fault
casebook.report(warm_up=10)
