# mypy: ignore-errors
"""Grades 4K frames at 50 a second, and hands each to a playout card that reads it from host memory."""

import time

import casebook
import torch

fixed = casebook.begin()
HEIGHT, WIDTH, PERIOD = 2160, 3840, 0.02
clip = torch.rand(4, 3, HEIGHT, WIDTH, device="cuda", dtype=torch.float16)
lift = torch.tensor([0.02, 0.0, 0.01], device="cuda", dtype=torch.float16).view(3, 1, 1)
gain = torch.tensor([1.1, 1.0, 0.9], device="cuda", dtype=torch.float16).view(3, 1, 1)
playout = torch.zeros(3, HEIGHT, WIDTH, dtype=torch.float16, pin_memory=fixed)  # the fault


def grade(frame):
    graded = torch.addcmul(lift, frame, gain).clamp_(0, 1).pow_(1 / 2.2)
    return torch.lerp(graded.mean(0, keepdim=True), graded, 1.2)


due = time.monotonic()
for index in range(40):
    casebook.sleep_until(due)
    due = max(due, time.monotonic() - PERIOD) + PERIOD
    with casebook.step():
        with torch.cuda.nvtx.range("grade"):
            frame = grade(clip[index % len(clip)])
        with torch.cuda.nvtx.range("play out"):
            playout.copy_(frame)  # the fault
casebook.report(warm_up=3)
