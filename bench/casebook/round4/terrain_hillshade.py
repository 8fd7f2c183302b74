# mypy: ignore-errors
"""Shades an elevation model for each position of the sun, and adds up the light that each cell gets in a day."""

import math

import casebook
import cupy as cp
import numpy as np

fixed = casebook.begin()
if not fixed:
    # Leaves no memory cached, for the sake of the GPU's other users.
    cp.cuda.set_allocator(None)  # the fault
SIDE, POSITIONS = 3072, 90
elevation = cp.asarray(np.random.default_rng(0).random((SIDE + 2, SIDE + 2), dtype=np.float32))
daylight = cp.zeros((SIDE, SIDE), cp.float32)


def shade(azimuth, altitude):
    sun_east, sun_north = math.sin(azimuth) * math.cos(altitude), math.cos(azimuth) * math.cos(altitude)
    east = elevation[1:-1, :-2] - elevation[1:-1, 2:]  # the fault
    north = elevation[2:, 1:-1] - elevation[:-2, 1:-1]  # the fault
    facing = east * sun_east + north * sun_north + math.sin(altitude)  # the fault
    length = cp.sqrt(east * east + north * north + 1.0)  # the fault
    return cp.maximum(facing / length, 0.0)  # the fault


for position in range(POSITIONS):
    turn = math.pi * (position + 0.5) / POSITIONS
    with casebook.step():
        daylight += shade(azimuth=math.pi / 2 + turn, altitude=math.sin(turn))  # the fault
        cp.cuda.get_current_stream().synchronize()
casebook.report(warm_up=5)
