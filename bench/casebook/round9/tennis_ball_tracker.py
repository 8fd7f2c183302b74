# mypy: ignore-errors
"""Follows the ball in a tennis broadcast at 50 frames a second, and rests between rallies."""

import time

import casebook
import torch
from torch import nn

casebook.begin()
HEIGHT, WIDTH, CELL, CHANNELS, PERIOD, RALLIES = 1080, 1920, 4, 256, 0.02, (22, 14, 30)
torch.manual_seed(0)
layers = [nn.Conv2d(3 * CELL * CELL, CHANNELS, 1, bias=False), nn.ReLU(inplace=True)]
for _ in range(12):
    layers += [nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False), nn.ReLU(inplace=True)]
backbone = nn.Sequential(*layers).to("cuda", torch.bfloat16, memory_format=torch.channels_last).eval()
head = torch.randn(CHANNELS, device="cuda", dtype=torch.bfloat16)
camera = torch.randint(256, (4, HEIGHT, WIDTH, 3), dtype=torch.uint8).pin_memory()


@torch.inference_mode()
def locate(frame):
    """The ball's row and column, in cells."""
    pixels = frame.to("cuda", non_blocking=True).view(HEIGHT // CELL, CELL, WIDTH // CELL, CELL * 3)
    cells = pixels.transpose(1, 2).reshape(1, HEIGHT // CELL, WIDTH // CELL, -1).bfloat16() / 255
    features = backbone(cells.permute(0, 3, 1, 2))
    heat = features.permute(0, 2, 3, 1).reshape(-1, CHANNELS) @ head
    return divmod(heat.argmax().item(), WIDTH // CELL)


locate(camera[0])
crossings = 0
for frames in RALLIES:
    serve, side = time.monotonic() + 0.1, None
    for number in range(frames):
        casebook.sleep_until(serve + number * PERIOD)
        with casebook.step():
            row, _ = locate(camera[number % len(camera)])
        far_side = row < HEIGHT // CELL // 2
        crossings += side is not None and far_side != side
        side = far_side
print(f"the ball crossed the net {crossings} times")
casebook.report(warm_up=3)
