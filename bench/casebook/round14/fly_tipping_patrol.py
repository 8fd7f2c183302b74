# mypy: ignore-errors
"""Looks for dumped rubbish in the photos that a council's drones send in, a batch at a time."""

import queue
import threading
import time

import casebook
import torch
from torch import nn

casebook.begin()
BATCHES, PERIOD_S, PHOTOS, SIDE, CHANNELS = 90, 0.03, 8, 768, 512
camera_rolls = torch.randint(256, (4, PHOTOS, SIDE, SIDE, 3), dtype=torch.uint8).pin_memory()
layers = [nn.Conv2d(3, CHANNELS, 8, stride=8), nn.ReLU(inplace=True)]
for _ in range(12):
    layers += [nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False), nn.ReLU(inplace=True)]
model = nn.Sequential(*layers, nn.Conv2d(CHANNELS, 8, 1)).eval()
model = model.to("cuda", torch.float16, memory_format=torch.channels_last)
inbox = queue.SimpleQueue()


@torch.inference_mode()
def inspect(photos):
    pixels = photos.cuda(non_blocking=True).permute(0, 3, 1, 2).half() / 255
    return model(pixels).amax((2, 3)).tolist()


def receive():
    opening = time.monotonic()
    for batch in range(BATCHES):
        casebook.sleep_until(opening + batch * PERIOD_S)
        inbox.put(camera_rolls[batch % len(camera_rolls)])
    inbox.put(None)


for photos in camera_rolls:
    inspect(photos)

sightings = []
radio = threading.Thread(target=receive)
radio.start()
while (photos := inbox.get()) is not None:
    with casebook.step():
        sightings += [kinds for kinds in inspect(photos) if max(kinds) > 0]
radio.join()
casebook.report(warm_up=3)
