# mypy: ignore-errors
"""Scores road cracks from a survey van's eight cameras, 40 times a second, while another thread files the results."""

import queue
import threading
import time
import zlib

import casebook
import torch
from torch import nn

casebook.begin()
CAMERAS, SIDE, CHANNELS, FRAMES, PERIOD = 8, 1024, 512, 64, 0.025
layers = [nn.Conv2d(3 * 64, CHANNELS, 1, bias=False)]
for _ in range(8):
    layers += [nn.ReLU(inplace=True), nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False)]
layers += [nn.AvgPool2d(4), nn.Conv2d(CHANNELS, 8, 1)]
network = nn.Sequential(*layers).to("cuda", torch.half, memory_format=torch.channels_last)
# The frame grabber delivers each picture in patches of 8 by 8 pixels.
ring = torch.randint(0, 256, (2, CAMERAS, SIDE // 8, SIDE // 8, 3 * 64), dtype=torch.uint8).pin_memory()
findings, archive = queue.Queue(), []


@torch.inference_mode()
def grade(pictures):
    patches = pictures.to("cuda", non_blocking=True).permute(0, 3, 1, 2).half().div_(255)
    return network(patches).argmax(dim=1).to(torch.uint8).cpu()


def file_findings():
    while (grades := findings.get()) is not None:
        archive.append(zlib.compress(grades.numpy().tobytes(), 1))


grade(ring[0])
clerk = threading.Thread(target=file_findings)
clerk.start()
start = time.monotonic()
for frame in range(FRAMES):
    casebook.sleep_until(start + frame * PERIOD)
    with casebook.step():
        findings.put(grade(ring[frame % 2]))
findings.put(None)
clerk.join()
print(f"{sum(map(len, archive))} bytes filed")
casebook.report(warm_up=4)
