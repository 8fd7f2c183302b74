# mypy: ignore-errors
"""Finds the address labels on parcels, from the cameras of a sorting tunnel."""

import casebook
import torch
from torch import nn
from torch.cuda import nvtx

fixed = casebook.begin()
torch.set_grad_enabled(False)
CAMERAS, SIDE, STRIDE, CANDIDATES, LEAST_SCORE = 12, 512, 16, 6, 0.25
GRID = SIDE // STRIDE
layers, channels = [], 3
for width in (32, 64, 128, 256):
    layers += [nn.Conv2d(channels, width, 3, 2, 1), nn.SiLU(), nn.Conv2d(width, width, 3, 1, 1), nn.SiLU()]
    channels = width
detector = nn.Sequential(*layers, nn.Conv2d(channels, 1, 1)).cuda().half().to(memory_format=torch.channels_last)
# The frame grabber writes straight to GPU memory.
grabbed = [torch.rand(CAMERAS, SIDE, SIDE, 3, device="cuda").half().permute(0, 3, 1, 2) for _ in range(4)]


def detect(frames):
    scores, cells = detector(frames).flatten(1).float().sigmoid().topk(CANDIDATES)
    return torch.stack([scores, (cells % GRID * STRIDE).float(), (cells // GRID * STRIDE).float()], 2)


def to_records(candidates):
    records = []
    for camera, spots in enumerate(candidates):
        for spot in spots:
            score, x, y = spot[0].item(), spot[1].item(), spot[2].item()  # the fault
            if score > LEAST_SCORE:
                records.append({"camera": camera, "x": int(x), "y": int(y), "score": round(score, 3)})
    return records


manifest = {}
for parcel in range(50):
    with casebook.step(), nvtx.range("parcel"):
        with nvtx.range("detect"):
            candidates = detect(grabbed[parcel % len(grabbed)])
        with nvtx.range("records"):
            manifest[parcel] = to_records(candidates.cpu().numpy() if fixed else candidates)
casebook.report(warm_up=4)
