# mypy: ignore-errors
"""Grades the eddy-current scans of a fuselage's rivet rows for corrosion, as a hangar's crawler sends them in."""

import time
from dataclasses import dataclass

import casebook
import cupy as cp

fixed = casebook.begin()
SCANS, PERIOD_S, SHAPE = 90, 0.01, (1024, 2048)
cp.random.seed(0)
probes = cp.random.standard_normal((4, 2, *SHAPE), dtype=cp.float32)
sound_skin = 0.1 * cp.random.standard_normal((2, *SHAPE), dtype=cp.float32)
cp.cuda.Device().synchronize()


@dataclass
class Job:
    stream: cp.cuda.Stream
    metal_loss: float = 0.0


def grade(job, scan):
    with job.stream:
        resistance = scan[0] - sound_skin[0]  # the fault
        reactance = scan[1] - sound_skin[1]  # the fault
        strength = cp.hypot(resistance, reactance)  # the fault
        phase = cp.arctan2(reactance, resistance)  # the fault
        loss = strength * cp.sin(phase - 0.6)  # the fault
        job.metal_loss = float(loss.max())


shared = cp.cuda.Stream(non_blocking=True)
grade(Job(shared), probes[0])

jobs = []
opening = time.monotonic()
for number in range(SCANS):
    casebook.sleep_until(opening + number * PERIOD_S)
    with casebook.step():
        jobs.append(Job(shared if fixed else cp.cuda.Stream(non_blocking=True)))  # the fault
        grade(jobs[-1], probes[number % len(probes)])
casebook.report(warm_up=4)
