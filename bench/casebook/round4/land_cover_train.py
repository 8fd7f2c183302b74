# mypy: ignore-errors
"""Trains a convolutional network to label each pixel of satellite tiles, and logs the loss of every step."""

import casebook
import torch
from torch import nn

casebook.begin()
torch.manual_seed(0)
BATCH, BANDS, SIDE, WIDTH, CLASSES = 32, 16, 96, 256, 8
LAYOUT = {"device": "cuda", "dtype": torch.bfloat16, "memory_format": torch.channels_last}
tiles = [torch.randn(BATCH, BANDS, SIDE, SIDE, device="cuda").to(**LAYOUT) for _ in range(4)]
truths = [torch.randint(CLASSES, (BATCH, SIDE, SIDE), device="cuda") for _ in tiles]
model = nn.Sequential(
    nn.Conv2d(BANDS, WIDTH, 3, padding=1),
    nn.ReLU(inplace=True),
    nn.Conv2d(WIDTH, WIDTH, 3, padding=1),
    nn.ReLU(inplace=True),
    nn.Conv2d(WIDTH, WIDTH, 3, padding=1),
    nn.ReLU(inplace=True),
    nn.Conv2d(WIDTH, CLASSES, 1),
).to(**LAYOUT)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)

history = []
for index in range(130):
    with casebook.step():
        logits = model(tiles[index % len(tiles)])
        loss = nn.functional.cross_entropy(logits.float(), truths[index % len(tiles)])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        history.append(loss.item())
print(f"loss {history[0]:.3f} to {history[-1]:.3f}")
casebook.report(warm_up=8)
