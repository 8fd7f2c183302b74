# mypy: ignore-errors
"""Checks photographs of shipping containers at a terminal's gate, and lists those that a surveyor should see."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
LORRIES, VIEWS, SIDE = 40, 128, 160
DAMAGE = ("sound", "dent", "hole", "rust", "bent door bar", "missing seal")

layers, channels = [], 3
for width, stride in ((64, 2), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2)):
    layers += [nn.Conv2d(channels, width, 3, stride, 1), nn.ReLU(inplace=True)]
    channels = width
model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, len(DAMAGE)))
model = model.to("cuda", torch.float16).to(memory_format=torch.channels_last).eval()
portal = torch.randint(256, (4, VIEWS, SIDE, SIDE, 3), dtype=torch.uint8).pin_memory()


@torch.inference_mode()
def inspect(photos):
    pixels = photos.cuda(non_blocking=True).permute(0, 3, 1, 2).half() / 255
    certainty, kind = model(pixels).float().softmax(dim=1).max(dim=1)
    if fixed:
        return list(zip(kind.tolist(), certainty.tolist(), strict=True))
    return [(kind[view].item(), certainty[view].item()) for view in range(VIEWS)]  # the fault


referrals = []
for lorry in range(LORRIES):
    with casebook.step():
        for view, (kind, certainty) in enumerate(inspect(portal[lorry % len(portal)])):
            if kind and certainty > 0.6:
                referrals.append({"lorry": lorry, "view": view, "damage": DAMAGE[kind]})
casebook.report(warm_up=4)
