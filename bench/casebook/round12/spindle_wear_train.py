# mypy: ignore-errors
"""Trains a model of tool wear on the vibration spectra of milling spindles, with checkpoints."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import casebook
import torch
from torch import nn

fixed = casebook.begin()
STEPS, BATCH, WIDTH, SAVE_EVERY = 150, 49152, 1536, 40
spectra = torch.randn(4, BATCH, WIDTH, device="cuda", dtype=torch.bfloat16)
wear = torch.rand(4, BATCH, 1, device="cuda")
hidden = [layer for _ in range(5) for layer in (nn.Linear(WIDTH, WIDTH), nn.ReLU())]
model = nn.Sequential(*hidden, nn.Linear(WIDTH, 1)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
if fixed:
    snapshot = {name: value.cpu().pin_memory() for name, value in model.state_dict().items()}


def train_on(shift):
    with torch.autocast("cuda", torch.bfloat16):
        loss = nn.functional.mse_loss(model(spectra[shift]).float(), wear[shift])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


losses, writing = [], None
with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as writer:
    for step in range(1, STEPS + 1):
        with casebook.step():
            losses.append(train_on(step % len(spectra)))
            if step % SAVE_EVERY:
                continue
            path = Path(folder) / f"wear_{step}.pt"
            if fixed:
                if writing:
                    writing.result()  # there is only one snapshot to write from
                for name, value in model.state_dict().items():
                    snapshot[name].copy_(value, non_blocking=True)
                torch.cuda.synchronize()
                writing = writer.submit(torch.save, snapshot, path)
            else:
                torch.save(model.state_dict(), path)  # the fault
    if writing:
        writing.result()
casebook.report(warm_up=10)
