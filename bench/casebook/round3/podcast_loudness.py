# mypy: ignore-errors
"""Measures the loudness of podcast episodes of different lengths, on a GPU that other jobs use too."""

import random

import casebook
import torch

fixed = casebook.begin()
WINDOW, BANDS = 1024, 128
audio = torch.randn(40_000 * WINDOW, device="cuda", dtype=torch.bfloat16)
basis = torch.randn(WINDOW, WINDOW, device="cuda", dtype=torch.bfloat16)
weighting = torch.rand(WINDOW, BANDS, device="cuda", dtype=torch.bfloat16)


def loudness(samples):
    frames = samples.view(-1, WINDOW)
    power = ((frames - frames.mean(1, keepdim=True)) @ basis).square()
    return (power @ weighting).log1p().mean().item()


lengths = random.Random(4)
levels = [loudness(audio)]
for _ in range(250):
    episode = audio[: lengths.randrange(24, 40) * 1000 * WINDOW]
    with casebook.step():
        levels.append(loudness(episode))
        if not fixed:
            torch.cuda.empty_cache()  # the fault
casebook.report(warm_up=5)
