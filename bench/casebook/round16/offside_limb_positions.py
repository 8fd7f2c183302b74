# mypy: ignore-errors
"""Finds how far forward each player's body reaches in each frame, for the assistant referee's offside line."""

import time

import casebook
import torch
from torch import nn

fixed = casebook.begin()
FRAMES, PERIOD_S, PLAYERS, JOINTS, HEIGHT, WIDTH = 70, 0.02, 22, 13, 48, 24
tracked = torch.randint(256, (8, PLAYERS, 3, HEIGHT, WIDTH), dtype=torch.uint8).pin_memory()
centres = (105 * torch.rand(8, PLAYERS)).pin_memory()
pose = nn.Sequential(
    nn.Flatten(),
    nn.Linear(3 * HEIGHT * WIDTH, 256),
    nn.GELU(),
    nn.Linear(256, 256),
    nn.GELU(),
    nn.Linear(256, JOINTS),
).cuda()


@torch.inference_mode()
def reach(crops):
    """How many metres the foremost joint lies ahead of each crop's centre."""
    return pose(crops / 255).tanh().amax(1)  # the fault


calls = []
kick_off = time.monotonic()
for frame in range(FRAMES):
    if frame == 4:
        kick_off = time.monotonic() - frame * PERIOD_S  # the match clock starts once the model is warm
    casebook.sleep_until(kick_off + frame * PERIOD_S)
    with casebook.step():
        crops = tracked[frame % len(tracked)].cuda(non_blocking=True)
        along = centres[frame % len(centres)].cuda(non_blocking=True)
        if fixed:
            ahead = reach(crops)
        else:
            ahead = torch.cat([reach(crop[None]) for crop in crops])  # the fault
        fronts = (along + ahead).tolist()
        line = sorted(fronts[11:])[-2]
        calls.append([player for player, front in enumerate(fronts[:11]) if front > line])
casebook.report(warm_up=5)
