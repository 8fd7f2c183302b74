# mypy: ignore-errors
"""Trains a network to outline burns and nicks in borescope photos of turbine blades, and validates each epoch."""

import casebook
import torch
from torch import nn

casebook.begin()
EPOCH, STEPS, BATCH, SIDE, CHANNELS, KINDS = 12, 60, 32, 256, 384, 8
photos = torch.rand(6, BATCH, SIDE, SIDE, 3, device="cuda").permute(0, 1, 4, 2, 3)
outlines = torch.rand(6, BATCH, SIDE // 4, SIDE // 4, KINDS, device="cuda").round().permute(0, 1, 4, 2, 3)
layers = [nn.Conv2d(3, CHANNELS, 4, stride=4), nn.ReLU(inplace=True)]
for _ in range(8):
    layers += [nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False), nn.ReLU(inplace=True)]
model = nn.Sequential(*layers, nn.Conv2d(CHANNELS, KINDS, 1)).to("cuda", memory_format=torch.channels_last)
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, fused=True)


def loss_of(batch):
    with torch.autocast("cuda", dtype=torch.bfloat16):
        logits = model(photos[batch])
    return nn.functional.binary_cross_entropy_with_logits(logits.float(), outlines[batch])


@torch.no_grad()
def validate():
    return ((loss_of(4) + loss_of(5)) / 2).item()


history = [validate()]
for number in casebook.run_ahead(STEPS, warm_up=EPOCH, wait=torch.cuda.synchronize):
    with torch.cuda.nvtx.range("train"):
        optimizer.zero_grad()
        loss_of(number % 4).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    if (number + 1) % EPOCH == 0:
        with torch.cuda.nvtx.range("validate"):
            history.append(validate())
