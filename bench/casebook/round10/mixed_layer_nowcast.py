# mypy: ignore-errors
"""Mixes heat down through a shelf sea's water columns, each time a new field of wind arrives."""

import time

import casebook
import torch

LEVELS, ROWS, COLUMNS, FIELDS, PERIOD = 40, 96, 128, 56, 0.025
torch.manual_seed(0)
winds = 4 + 10 * torch.rand(FIELDS, ROWS, COLUMNS)


def solve_tridiagonal(below, middle, above, known):
    """Thomas's algorithm, for all the columns at once."""
    ratios, values = [above[0] / middle[0]], [known[0] / middle[0]]
    for level in range(1, LEVELS):
        pivot = middle[level] - below[level] * ratios[-1]  # the fault
        ratios.append(above[level] / pivot)  # the fault
        values.append((known[level] - below[level] * values[-1]) / pivot)  # the fault
    for level in reversed(range(LEVELS - 1)):
        values[level] = values[level] - ratios[level] * values[level + 1]  # the fault
    return torch.stack(values)


def mix():
    exchange = 0.01 + 0.02 * wind.square() * torch.exp(-depth[1:] / (1.5 * wind))
    below, above = torch.cat([closed, -exchange]), torch.cat([-exchange, closed])
    celsius.copy_(solve_tridiagonal(below, 1 - below - above, above, celsius + sunlight))  # the fault


fixed = casebook.begin()
winds = winds.pin_memory()
depth = 2.5 * torch.arange(LEVELS, device="cuda").view(-1, 1, 1)
celsius = (9 + 8 * torch.exp(-depth / 25)).repeat(1, ROWS, COLUMNS)
sunlight = 0.02 * torch.exp(-depth / 8)
closed = torch.zeros(1, ROWS, COLUMNS, device="cuda")
wind = winds[0].cuda()
mix()
advance = mix
if fixed:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        mix()
    advance = graph.replay

start = time.monotonic()
for number, field in enumerate(winds):
    casebook.sleep_until(start + number * PERIOD)
    with casebook.step():
        wind.copy_(field, non_blocking=True)
        advance()  # the fault
        surface = celsius[0].cpu()
print(f"the surface is at {surface.numpy().mean():.2f} C")
casebook.report(warm_up=3)
