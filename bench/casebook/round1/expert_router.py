# mypy: ignore-errors
"""Runs batches of tokens through layers of experts, each token through the one that its router chooses."""

import casebook
import torch

fixed = casebook.begin()
LAYERS, EXPERTS, TOKENS, WIDTH = 3, 12, 4096, 512
CAPACITY = 2 * TOKENS // EXPERTS
options = {"device": "cuda", "dtype": torch.bfloat16}
routers = torch.randn(LAYERS, WIDTH, EXPERTS, **options)
ups = torch.randn(LAYERS, EXPERTS, WIDTH, 4 * WIDTH, **options) / WIDTH
downs = torch.randn(LAYERS, EXPERTS, 4 * WIDTH, WIDTH, **options) / WIDTH
ids = torch.arange(EXPERTS, device="cuda")


def by_mask(x, choice, up, down):
    y = torch.empty_like(x)
    for expert in range(EXPERTS):
        chosen = choice == expert
        hidden = torch.relu(x[chosen] @ up[expert])  # the fault
        y[chosen] = hidden @ down[expert]  # the fault
    return y


def by_capacity(x, choice, up, down):
    place = (ids[:, None] == choice).cumsum(1).gather(0, choice[None])[0].clamp(max=CAPACITY) - 1
    slots = x.new_zeros(EXPERTS, CAPACITY, WIDTH)
    slots[choice, place] = x
    return (torch.relu(slots @ up) @ down)[choice, place]


dispatch = by_capacity if fixed else by_mask
for _ in range(45):
    with casebook.step(), torch.inference_mode():
        x = torch.randn(TOKENS, WIDTH, **options)
        for router, up, down in zip(routers, ups, downs, strict=True):
            x = x + dispatch(x, (x @ router).argmax(1), up, down)
        torch.cuda.synchronize()
casebook.report(warm_up=5)
