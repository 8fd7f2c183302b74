# mypy: ignore-errors
"""Trains a classifier of surface defects on photographs, with flips and sensor noise as augmentation."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import casebook
import numpy as np
import torch
from torch import nn

fixed = casebook.begin()
BATCH, PATCH = 32, 3 * 8 * 8
photos = np.random.default_rng(0).integers(0, 256, (512, 256, PATCH), dtype=np.uint8)
with torch.device("cuda"):
    hidden = [layer for _ in range(4) for layer in (nn.Linear(2048, 2048), nn.ReLU())]
    model = nn.Sequential(nn.Linear(PATCH, 2048), nn.ReLU(), *hidden, nn.Linear(2048, 8)).bfloat16()
    labels = torch.randint(8, (BATCH,))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)


def load_batch(seed):
    rng = np.random.default_rng(seed)
    batch = photos[rng.integers(len(photos), size=BATCH), ::-1].astype(np.float32)  # the fault
    batch += 8 * rng.random(batch.shape, dtype=np.float32)  # the fault
    staged = torch.empty(batch.shape, pin_memory=True)
    np.divide(batch, 255, out=staged.numpy())  # the fault
    return staged


workers = ThreadPoolExecutor(8)
ahead = deque(workers.submit(load_batch, seed) for seed in range(8 if fixed else 0))
for step in casebook.run_ahead(56, warm_up=12, wait=torch.cuda.synchronize):
    if fixed:
        ahead.append(workers.submit(load_batch, step + 8))
        images = ahead.popleft().result()
    else:
        images = load_batch(step)  # the fault
    logits = model(images.to("cuda", non_blocking=True).bfloat16()).mean(1)
    optimizer.zero_grad()
    nn.functional.cross_entropy(logits, labels).backward()
    optimizer.step()
