# mypy: ignore-errors
"""Turns an optician's OCT scans into maps of how likely each retinal layer is, for a viewer that runs on the CPU."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
EYES, SLICES, SIDE, LAYERS, WIDTH = 80, 8, 512, 8, 64

stages = [nn.Conv2d(1, WIDTH, 5, padding=2), nn.ReLU(inplace=True)]
for _ in range(3):
    stages += [nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.ReLU(inplace=True)]
model = nn.Sequential(*stages, nn.Conv2d(WIDTH, LAYERS, 1))
model = model.to("cuda", torch.float16).to(memory_format=torch.channels_last).eval()
scans = torch.randint(256, (6, SLICES, 1, SIDE, SIDE), dtype=torch.uint8).pin_memory()
staging = torch.empty(SLICES, LAYERS, SIDE, SIDE, pin_memory=True) if fixed else None


def foveal_thickness(maps):
    """In pixels, at the middle of the middle slice. The first layer is the background."""
    return float(maps[SLICES // 2, 1:, :, SIDE // 2].sum())


thickness = []
with torch.no_grad():
    for eye in range(EYES):
        with casebook.step():
            with torch.cuda.nvtx.range("segment"):
                scan = scans[eye % len(scans)].cuda(non_blocking=True).half() / 255
                likelihood = model(scan).float().softmax(dim=1).contiguous()
            with torch.cuda.nvtx.range("export"):
                maps = staging.copy_(likelihood) if fixed else likelihood.cpu()  # the fault
                thickness.append(foveal_thickness(maps.numpy()))
casebook.report(warm_up=5)
