# mypy: ignore-errors
"""Unmixes the hyperspectral scan of a fresco into maps of its pigments, tile by tile."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
TILES, SIDE, BANDS, PIGMENTS, WIDTH = 80, 1024, 32, 16, 256
scan = torch.rand(4, SIDE * SIDE, BANDS, device="cuda", dtype=torch.float16)
hidden = [layer for _ in range(3) for layer in (nn.Linear(WIDTH, WIDTH), nn.ReLU(inplace=True))]
model = nn.Sequential(nn.Linear(BANDS, WIDTH), nn.ReLU(inplace=True), *hidden, nn.Linear(WIDTH, PIGMENTS))
model = model.cuda().half().eval()
if fixed:
    landing = torch.empty(SIDE, SIDE, PIGMENTS, pin_memory=True)


@torch.inference_mode()
def unmix(spectra):
    return model(spectra).float().softmax(1).view(SIDE, SIDE, PIGMENTS)


def fetch(shares):
    if fixed:
        return landing.copy_(shares).numpy()
    return shares.cpu().numpy()  # the fault


# The conservators' viewer shows an overview, and the border that each tile shares with the next.
overview, borders = [], []
for tile in range(TILES):
    with casebook.step():
        maps = fetch(unmix(scan[tile % len(scan)]))
        overview.append(maps[::32, ::32].copy())
        borders.append(maps[-1].copy())
casebook.report(warm_up=5)
