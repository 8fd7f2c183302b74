# mypy: ignore-errors
"""Trains a network to forecast a substation's load for tomorrow from its last week of half-hourly readings."""

import casebook
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

fixed = casebook.begin()
HISTORY, HORIZON, BATCH, STEPS, WIDTH = 336, 48, 2048, 70, 4096
torch.set_float32_matmul_precision("high")


class Windows(Dataset):
    def __init__(self, series):
        self.series = series

    def __len__(self):
        return len(self.series) - HISTORY - HORIZON + 1

    def __getitem__(self, start):
        now = start + HISTORY
        return self.series[start:now], self.series[now : now + HORIZON]  # the fault


def batches_from_host(series):
    for past, future in DataLoader(Windows(series), BATCH, shuffle=True, pin_memory=True):  # the fault
        yield past.cuda(non_blocking=True), future.cuda(non_blocking=True)


def batches_from_device(series):
    windows = series.cuda().unfold(0, HISTORY + HORIZON, 1)
    for starts in torch.randperm(len(windows), device="cuda").split(BATCH):
        yield windows[starts].split([HISTORY, HORIZON], dim=1)


half_hours = torch.arange(175_200)
load = torch.sin(half_hours * torch.pi / 24) + 0.3 * torch.sin(half_hours * torch.pi / 168)
load += 0.1 * torch.randn_like(load)
with torch.device("cuda"):
    hidden = [layer for _ in range(2) for layer in (nn.Linear(WIDTH, WIDTH), nn.GELU())]
    model = nn.Sequential(nn.Linear(HISTORY, WIDTH), nn.GELU(), *hidden, nn.Linear(WIDTH, HORIZON))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
batches = batches_from_device(load) if fixed else batches_from_host(load)  # the fault
losses = []
for _ in range(STEPS):
    with casebook.step():
        past, future = next(batches)  # the fault
        loss = nn.functional.huber_loss(model(past), future)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
print(f"loss fell from {losses[0]:.3f} to {losses[-1]:.3f}")
casebook.report(warm_up=5)
