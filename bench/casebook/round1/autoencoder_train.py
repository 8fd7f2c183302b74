# mypy: ignore-errors
"""Trains a denoising autoencoder on a machine that may be taken away, so it saves its weights often."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import casebook
import torch
from torch import nn

fixed = casebook.begin()
with torch.device("cuda"):
    model = nn.Sequential(*[layer for _ in range(8) for layer in (nn.Linear(2048, 2048), nn.SiLU())]).bfloat16()
    clean = torch.randn(16384, 2048, dtype=torch.bfloat16)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
if fixed:
    staging = {name: value.cpu().pin_memory() for name, value in model.state_dict().items()}
    writer, writing = ThreadPoolExecutor(1), None


def write(file, copied):
    copied.synchronize()
    torch.save(staging, file)


with tempfile.TemporaryDirectory() as folder:
    losses = []
    for step in range(1, 71):
        with casebook.step():
            loss = nn.functional.mse_loss(model(clean + 0.1 * torch.randn_like(clean)), clean)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if step % 16 == 0 and fixed:
                if writing:
                    writing.result()
                for name, value in model.state_dict().items():
                    staging[name].copy_(value, non_blocking=True)
                writing = writer.submit(write, f"{folder}/{step}.pt", torch.cuda.current_stream().record_event())
            elif step % 16 == 0:
                torch.save(model.state_dict(), f"{folder}/{step}.pt")  # the fault
            losses.append(loss.item())
    if fixed:
        writer.shutdown()
casebook.report(warm_up=3)
