# mypy: ignore-errors
"""Counts the sea lice on salmon that swim past a pen's camera, one clip at a time."""

import gc

import casebook
import torch
from torch import nn

fixed = casebook.begin()
CLIPS, FRAMES, SIDE, CHANNELS = 50, 16, 512, 384
clips = torch.randint(256, (3, FRAMES, SIDE, SIDE, 3), dtype=torch.uint8).pin_memory()
layers = [nn.Conv2d(3, CHANNELS, 4, stride=4), nn.ReLU(inplace=True)]
for _ in range(10):
    layers += [nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False), nn.ReLU(inplace=True)]
model = nn.Sequential(*layers, nn.Conv2d(CHANNELS, 8, 1), nn.Softplus()).eval()
model = model.to("cuda", torch.float16, memory_format=torch.channels_last)


@torch.inference_mode()
def count_by_life_stage(clip):
    frames = clip.cuda(non_blocking=True).permute(0, 3, 1, 2).half() / 255
    return model(frames).sum((2, 3), dtype=torch.float32).mean(0).tolist()


register = []
for number in range(CLIPS):
    with casebook.step():
        counts = count_by_life_stage(clips[number % len(clips)])
        register.append({"clip": number, "adult_females": counts[-1], "all": sum(counts)})
        if not fixed:
            # Long surveys once ran out of memory.
            gc.collect()  # the fault
casebook.report(warm_up=4)
