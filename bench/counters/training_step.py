# mypy: ignore-errors
"""Trains a small transformer, and prints its median step in nanoseconds. Usage: training_step.py STEPS

The steps after the warm-up lie between cudaProfilerStart and cudaProfilerStop.
"""

import statistics
import sys
import time

import torch
from torch import nn

torch.manual_seed(0)
with torch.device("cuda"):
    layer = nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    model = nn.Sequential(nn.Embedding(8192, 1024), nn.TransformerEncoder(layer, 6), nn.Linear(1024, 8192))
    tokens = torch.randint(8192, (16, 512))
optimizer = torch.optim.AdamW(model.parameters(), fused=True)


def step():
    began = time.perf_counter_ns()
    with torch.autocast("cuda", torch.bfloat16):
        loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    torch.cuda.synchronize()
    return time.perf_counter_ns() - began


for _ in range(3):
    step()
with torch.cuda.profiler.profile():
    times = [step() for _ in range(int(sys.argv[1]))]
print(statistics.median_low(times))
