# mypy: ignore-errors
"""Trains a model to date potsherds from their rim profiles. Each ware has its own phases, and so its own head."""

import casebook
import torch
from torch import nn
from torch.nn import functional

fixed = casebook.begin()
STEPS, BATCH, POINTS, WIDTH, WARES, PHASES = 36, 8192, 256, 2048, 12, 16
profiles = torch.randn(8, BATCH, POINTS, device="cuda")
wares = torch.randint(WARES, (8, BATCH), device="cuda")
phases = torch.randint(PHASES, (8, BATCH), device="cuda")
trunk = nn.Sequential(nn.Linear(POINTS, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU()).cuda()
heads = nn.ModuleList(nn.Linear(WIDTH, PHASES, bias=False) for _ in range(WARES)).cuda()
optimizer = torch.optim.AdamW([*trunk.parameters(), *heads.parameters()], lr=3e-4, fused=True)


def loss_by_ware(features, ware, phase):
    total = 0
    for number, head in enumerate(heads):
        chosen = ware == number
        sherds, truth = features[chosen], phase[chosen]  # the fault
        total = total + functional.cross_entropy(head(sherds), truth, reduction="sum")
    return total / BATCH


def loss_of_all(features, ware, phase):
    """The heads are narrow, so it costs little to run them all on every sherd."""
    scores = functional.linear(features, torch.cat([head.weight for head in heads])).view(BATCH, WARES, PHASES)
    own = scores.gather(1, ware.view(BATCH, 1, 1).expand(BATCH, 1, PHASES))
    return functional.cross_entropy(own.squeeze(1), phase)


criterion = loss_of_all if fixed else loss_by_ware
running_loss = torch.zeros((), device="cuda")
for number in casebook.run_ahead(STEPS, warm_up=6, wait=torch.cuda.synchronize):
    box = number % len(profiles)
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = criterion(trunk(profiles[box]), wares[box], phases[box])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    running_loss += loss.detach()
