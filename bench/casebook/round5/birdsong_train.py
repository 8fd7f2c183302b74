# mypy: ignore-errors
"""Trains a species classifier on compressed field recordings, which a background reader unpacks into a queue."""

import queue
import threading
import zlib

import casebook
import numpy as np
import torch
from torch import nn

CLIPS, FRAMES, SAMPLES, WIDTH, SPECIES, STEPS = 512, 32, 128, 2048, 256, 100
noise = np.random.default_rng(0)
shards = [zlib.compress(noise.normal(0, 300, CLIPS * FRAMES * SAMPLES).astype(np.int16).tobytes(), 1) for _ in range(4)]
fixed = casebook.begin()
torch.set_num_threads(1)
READERS = 8 if fixed else 1  # the fault
hidden = [module for _ in range(3) for module in (nn.Linear(WIDTH, WIDTH), nn.ReLU())]
model = nn.Sequential(nn.Linear(SAMPLES, WIDTH), nn.ReLU(), *hidden, nn.Linear(WIDTH, SPECIES))
model.to("cuda", torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
species = torch.randint(SPECIES, (len(shards), CLIPS), device="cuda")
batches = queue.Queue(maxsize=4)


def read(first):
    for number in range(first, STEPS, READERS):
        shard = number % len(shards)
        sound = np.frombuffer(zlib.decompress(shards[shard]), np.int16).copy()  # the fault
        batches.put((shard, torch.from_numpy(sound).view(CLIPS, FRAMES, SAMPLES).pin_memory()))


for reader in range(READERS):
    threading.Thread(target=read, args=(reader,), daemon=True).start()
for _ in range(STEPS):
    with casebook.step():
        shard, clips = batches.get()  # the fault
        sound = clips.to("cuda", non_blocking=True).bfloat16() / 300  # the fault
        loss = nn.functional.cross_entropy(model(sound).mean(1).float(), species[shard])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        latest = loss.item()
print(f"loss {latest:.3f}")
casebook.report(warm_up=15)
