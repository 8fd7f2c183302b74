# mypy: ignore-errors
"""Drives a racing game's bots round a ring track to rate their policy, and restarts any that leave the road."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
KARTS, WIDTH, TICKS, SECONDS_A_TICK, ROAD_WIDTH = 128, 1024, 96, 0.05, 0.4
torch.manual_seed(0)
torch.set_grad_enabled(False)
with torch.device("cuda"):
    policy = nn.Sequential(nn.Linear(4, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 2))
    angles = torch.linspace(0, 6.2, KARTS)
    starts = torch.stack([angles.cos(), angles.sin(), -angles.sin(), angles.cos()], dim=1)


def drive(karts):
    velocity = karts[:, 2:].add(policy(karts).tanh(), alpha=SECONDS_A_TICK)
    position = karts[:, :2].add(velocity, alpha=SECONDS_A_TICK)
    off_road = (position.norm(dim=1) - 1).abs() > ROAD_WIDTH / 2
    return torch.cat([position, velocity], dim=1), off_road


def restart(karts, off_road):
    if fixed:
        return torch.where(off_road[:, None], starts, karts)
    for kart in range(KARTS):
        if off_road[kart]:  # the fault
            karts[kart] = starts[kart]
    return karts


karts, crashes = starts.clone(), 0
for _ in range(TICKS):
    with casebook.step():
        karts, off_road = drive(karts)
        karts = restart(karts, off_road)  # the fault
        crashes += off_road.sum().item()
print(f"{crashes / KARTS:.1f} crashes for each kart")
casebook.report(warm_up=6)
