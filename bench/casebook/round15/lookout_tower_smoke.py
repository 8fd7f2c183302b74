# mypy: ignore-errors
"""Watches the cameras on sixteen lookout towers for smoke, and calls the fire control room when it persists."""

import time

import casebook
import torch
from torch import nn

casebook.begin()
FRAMES, PERIOD_S, TOWERS, WIDTH = 120, 1 / 40, 16, 512

layers = [nn.Conv2d(3, WIDTH, 8, stride=8, bias=False)]
for _ in range(14):
    layers += [nn.ReLU(inplace=True), nn.Conv2d(WIDTH, WIDTH, 3, padding=1, bias=False)]
model = nn.Sequential(*layers, nn.Conv2d(WIDTH, 8, 1))
model = model.to("cuda", torch.bfloat16).to(memory_format=torch.channels_last).eval()
cameras = torch.randint(256, (4, TOWERS, 360, 640, 3), dtype=torch.uint8).pin_memory()


@torch.inference_mode()
def smoke_odds(pictures):
    pixels = pictures.cuda(non_blocking=True).permute(0, 3, 1, 2).bfloat16() / 255
    return model(pixels).amax(dim=(1, 2, 3)).float().sigmoid().tolist()


for _ in range(3):
    smoke_odds(cameras[0])

streaks, calls = [0] * TOWERS, []
start = time.monotonic()
for frame in range(FRAMES):
    casebook.sleep_until(start + frame * PERIOD_S)
    with casebook.step():
        for tower, odds in enumerate(smoke_odds(cameras[frame % len(cameras)])):
            streaks[tower] = streaks[tower] + 1 if odds > 0.8 else 0
            if streaks[tower] == 20:  # dust and mist seldom last as long
                calls.append((frame, tower))
casebook.report(warm_up=3)
