# mypy: ignore-errors
"""Trains a grader of hip dysplasia on an archive of compressed radiographs of dogs."""

import zlib
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import casebook
import numpy as np
import torch
from torch import nn

fixed = casebook.begin()
STEPS, BATCH, SIDE, FILMS, GRADES, READERS = 80, 64, 256, 192, 5, 4
rng = np.random.default_rng(0)
archive = [zlib.compress(rng.integers(96, 128, (SIDE, SIDE), dtype=np.uint8).tobytes(), 1) for _ in range(FILMS)]
grades = rng.integers(0, GRADES, FILMS)
schedule = rng.integers(0, FILMS, (STEPS + READERS, BATCH))

body = [layer for _ in range(4) for layer in (nn.Conv2d(256, 256, 3, padding=1), nn.ReLU(inplace=True))]
model = nn.Sequential(nn.Conv2d(1, 256, 4, 4), *body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, GRADES))
model = model.to("cuda", memory_format=torch.channels_last)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)


def read_batch(step):
    films = [np.frombuffer(zlib.decompress(archive[film]), np.uint8) for film in schedule[step]]  # the fault
    return torch.from_numpy(np.stack(films)).view(BATCH, 1, SIDE, SIDE), torch.from_numpy(grades[schedule[step]])


def train_on(films, labels):
    films, labels = films.cuda(), labels.cuda()
    with torch.autocast("cuda", torch.bfloat16):
        loss = nn.functional.cross_entropy(model(films / 255), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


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
            losses.append(train_on(*batch))
casebook.report(warm_up=8)
