# mypy: ignore-errors
"""Listens to the hives of an apiary, and warns when a colony sounds ready to swarm."""

import time

import casebook
import torch
from torch import nn

fixed = casebook.begin()
TICKS, PERIOD_S, HIVES, FRAMES, BANDS, STATE = 100, 0.015, 48, 40, 64, 128
microphones = torch.rand(8, FRAMES, HIVES, BANDS).pin_memory()
cell = nn.GRUCell(BANDS, STATE, device="cuda")
alarm = nn.Linear(STATE, 1, device="cuda")
sound = torch.zeros(FRAMES, HIVES, BANDS, device="cuda")
mood = torch.zeros(HIVES, STATE, device="cuda")


@torch.no_grad()
def listen():
    state = mood
    for frame in sound.log1p():
        state = cell(frame, state)  # the fault
    mood.copy_(state)
    return alarm(state).squeeze(1).sigmoid()


for _ in range(3):
    listen()
torch.cuda.synchronize()
if fixed:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        chances = listen()

warnings = []
opening = time.monotonic()
for tick in range(TICKS):
    casebook.sleep_until(opening + tick * PERIOD_S)
    with casebook.step(), torch.cuda.nvtx.range("tick"):
        sound.copy_(microphones[tick % len(microphones)], non_blocking=True)
        if fixed:
            graph.replay()
        else:
            chances = listen()
        warnings += [(tick, hive) for hive, chance in enumerate(chances.tolist()) if chance > 0.9]
casebook.report(warm_up=5)
