# mypy: ignore-errors
"""Tells a reserve's rangers whether a camera trap's burst shows an animal, a person or nothing, as it comes in."""

import collections
import random
import time

import casebook
import torch
from torch import nn
from torch.nn import functional

FRAMES, BURSTS, USUAL = 3, 280, (768, 1024)
# Volunteers lend cameras of other makes.
LENT = [(720, 960), (600, 800), (576, 1024), (480, 640), (540, 960), (768, 960), (624, 832)]
VERDICTS = ["nothing", "animal", "person"]
torch.backends.cudnn.benchmark = True  # the fault


def stage(inputs, outputs):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride=2, padding=1), nn.ReLU())


@torch.inference_mode()
def triage(burst):
    frames = burst.to("cuda", non_blocking=True) / 255
    height, width = USUAL if fixed else frames.shape[2:]  # the fault
    frames = functional.interpolate(frames, (height // 2, width // 2), mode="bilinear")
    features = backbone(frames).amax(dim=(0, 2, 3))  # the fault
    return VERDICTS[int(head(features).argmax())]


random.seed(4)
torch.manual_seed(0)
backbone = nn.Sequential(stage(3, 64), stage(64, 128), stage(128, 256)).eval()
head = nn.Linear(256, len(VERDICTS)).eval()
sizes = [USUAL] * BURSTS
for position, size in zip(random.sample(range(20, BURSTS), len(LENT)), LENT, strict=True):
    sizes[position] = size

fixed = casebook.begin()
backbone.cuda()
head.cuda()
inbox = {size: torch.randint(256, (FRAMES, 3, *size), dtype=torch.uint8).pin_memory() for size in [USUAL, *LENT]}
triage(inbox[USUAL])

tally = collections.Counter()
for size in sizes:
    time.sleep(random.uniform(0.001, 0.004))
    with casebook.step():
        tally[triage(inbox[size])] += 1  # the fault
print(dict(tally))
casebook.report(warm_up=5)
