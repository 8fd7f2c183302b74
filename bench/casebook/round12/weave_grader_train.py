# mypy: ignore-errors
"""Trains a classifier of weaving flaws on compressed photographs of cloth."""

import zlib
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import casebook
import numpy as np
import torch
from torch import nn

fixed = casebook.begin()
STEPS, BATCH, SIDE, GRADES, READERS = 70, 64, 128, 8, 4
SHAPE = (SIDE, SIDE, 3)
rng = np.random.default_rng(12)
swatches = [zlib.compress(rng.integers(96, 128, SHAPE, dtype=np.uint8).tobytes(), 1) for _ in range(256)]
picks = rng.integers(len(swatches), size=(STEPS + READERS, BATCH))
grades = torch.from_numpy(picks % GRADES).cuda()
blocks = [m for _ in range(3) for m in (nn.Conv2d(256, 256, 3, 1, 1, bias=False), nn.BatchNorm2d(256), nn.ReLU())]
model = nn.Sequential(nn.Conv2d(3, 256, 4, 2, 1), *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten())
model = model.append(nn.Linear(256, GRADES)).cuda().to(memory_format=torch.channels_last)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)


def read_batch(step):
    batch = torch.empty((BATCH, *SHAPE), dtype=torch.uint8, pin_memory=True)
    for photo, pick in zip(batch.numpy(), picks[step], strict=True):
        pixels = zlib.decompress(swatches[pick], bufsize=2 * photo.size)  # the fault
        photo[:] = np.frombuffer(pixels, np.uint8).reshape(SHAPE)
    return batch


losses = []
with ThreadPoolExecutor(READERS) as readers:
    ahead = deque(readers.submit(read_batch, step) for step in range(READERS if fixed else 0))
    for step in range(STEPS):
        with casebook.step():
            if fixed:
                batch = ahead.popleft().result()
                ahead.append(readers.submit(read_batch, step + READERS))
            else:
                batch = read_batch(step)  # the fault
            photos = batch.cuda(non_blocking=True).permute(0, 3, 1, 2) / 255
            with torch.autocast("cuda", torch.bfloat16):
                loss = nn.functional.cross_entropy(model(photos), grades[step])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
casebook.report(warm_up=8)
