# mypy: ignore-errors
"""Follows pulses of photons through tissue. Those that leave the slab stop scattering."""

import casebook
import torch

fixed = casebook.begin()
PHOTONS, THICKNESS, SCATTERINGS = 500_000, 6.0, 16


def scatter_survivors(depth, weight):
    inside = (depth >= 0) & (depth < THICKNESS)
    moving = depth[inside]  # the fault
    depth[inside] = moving + torch.randn_like(moving)  # the fault
    weight[inside] *= 0.97  # the fault
    return depth, weight


def scatter_all(depth, weight):
    inside = (depth >= 0) & (depth < THICKNESS)
    return torch.where(inside, depth + torch.randn_like(depth), depth), torch.where(inside, weight * 0.97, weight)


scatter = scatter_all if fixed else scatter_survivors
transmitted = []
for _ in range(50):
    with casebook.step(), torch.cuda.nvtx.range("pulse"):
        depth, weight = torch.ones(PHOTONS, device="cuda"), torch.ones(PHOTONS, device="cuda")
        for _ in range(SCATTERINGS):
            depth, weight = scatter(depth, weight)
        transmitted.append((weight * (depth >= THICKNESS)).sum().item())
casebook.report(warm_up=3)
