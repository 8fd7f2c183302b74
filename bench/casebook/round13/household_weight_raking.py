# mypy: ignore-errors
"""Rakes the weights of a household survey to the census totals, once for each bootstrap replicate."""

import casebook
import torch

fixed = casebook.begin()
REPLICATES, HOUSEHOLDS, POPULATION = 30, 300_000, 28e6
MARGINS = {"tenure": 3, "size": 6, "region": 10, "age of head": 7}
torch.manual_seed(0)
codes = {name: torch.randint(count, (HOUSEHOLDS,), device="cuda") for name, count in MARGINS.items()}
totals = {name: (torch.rand(count).softmax(0) * POPULATION).tolist() for name, count in MARGINS.items()}
income = torch.randn(HOUSEHOLDS, device="cuda").mul(0.6).add(10.4).exp()
design_weights = torch.full((HOUSEHOLDS,), POPULATION / HOUSEHOLDS, device="cuda")


def rake(weights, margin):
    for category, total in enumerate(totals[margin]):
        members = codes[margin] == category
        if fixed:
            weights = torch.where(members, weights * (total / (weights * members).sum()), weights)
        else:
            current = weights[members].sum()  # the fault
            weights[members] *= total / current  # the fault
    return weights


means = []
for _ in range(REPLICATES):
    with casebook.step(), torch.cuda.nvtx.range("replicate"):
        weights = design_weights * torch.empty_like(design_weights).exponential_()
        # One sweep is enough, since the margins are nearly independent.
        for margin in MARGINS:
            with torch.cuda.nvtx.range(margin):
                weights = rake(weights, margin)
        means.append((weights @ income / POPULATION).item())
casebook.report(warm_up=4)
