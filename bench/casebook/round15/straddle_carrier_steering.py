# mypy: ignore-errors
"""Steers a driverless straddle carrier along the quay, with one command for each sweep of its lidar."""

import time

import casebook
import torch
from torch import nn

fixed = casebook.begin()
SWEEPS, PERIOD_S, BEAMS, WIDTH = 200, 0.01, 720, 384


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, state):
        return state + self.down(nn.functional.silu(self.up(self.norm(state))))  # the fault


torch.set_grad_enabled(False)
policy = nn.Sequential(nn.Linear(BEAMS, WIDTH), *(Block() for _ in range(16)), nn.Linear(WIDTH, 2), nn.Tanh())
policy = policy.cuda().eval()
lidar = torch.rand(SWEEPS, 1, BEAMS).pin_memory()
ranges = torch.zeros(1, BEAMS, device="cuda")

stream = torch.cuda.Stream()
stream.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(stream):
    for _ in range(3):
        policy(ranges)
torch.cuda.synchronize()
if fixed:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        command = policy(ranges)

heading = distance = 0.0
start = time.monotonic()
for sweep in range(SWEEPS):
    casebook.sleep_until(start + sweep * PERIOD_S)
    with casebook.step(), torch.cuda.nvtx.range("steer"):
        ranges.copy_(lidar[sweep], non_blocking=True)
        if fixed:
            graph.replay()
        else:
            command = policy(ranges)  # the fault
        turn, speed = command.tolist()[0]
    heading += turn * PERIOD_S
    distance += speed * PERIOD_S
casebook.report(warm_up=20)
