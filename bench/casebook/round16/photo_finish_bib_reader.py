# mypy: ignore-errors
"""Reads the bib numbers in the finish camera's strips whenever a group of runners crosses the line."""

import random
import time

import casebook
import torch
from torch import nn

casebook.begin()
GROUPS, STRIPS, SIDE, PATCH, WIDTH, DIGITS = 90, 24, 384, 16, 1024, 5
ACROSS = SIDE // PATCH
camera = torch.randint(256, (4, STRIPS, SIDE, SIDE), dtype=torch.uint8).pin_memory()
options = {"device": "cuda", "dtype": torch.bfloat16}
embed = nn.Linear(PATCH * PATCH, WIDTH, **options)
places = 0.02 * torch.randn(ACROSS * ACROSS, WIDTH, **options)
layer = nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, batch_first=True, norm_first=True, **options)
encoder = nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).eval()
head = nn.Linear(WIDTH, 10 * DIGITS, **options)


@torch.inference_mode()
def read(strips):
    pixels = strips.cuda(non_blocking=True).bfloat16() / 255
    patches = pixels.view(STRIPS, ACROSS, PATCH, ACROSS, PATCH).transpose(2, 3).reshape(STRIPS, ACROSS * ACROSS, -1)
    features = encoder(embed(patches) + places).mean(1)
    return head(features).view(STRIPS, DIGITS, 10).argmax(2).tolist()


for _ in range(3):
    read(camera[0])

results = []
arrivals = random.Random(0)
due = time.monotonic()
for group in range(GROUPS):
    due += arrivals.uniform(0.014, 0.032)
    casebook.sleep_until(due)
    with casebook.step(), torch.cuda.nvtx.range("group"):
        results += ["".join(map(str, digits)) for digits in read(camera[group % len(camera)])]
casebook.report(warm_up=2)
