# mypy: ignore-errors
"""Shares out each street's voters among nearby polling places by Sinkhorn scaling, for several turnouts."""

import casebook
import torch

fixed = casebook.begin()
SCENARIOS, STREETS, PLACES, MOST_ROUNDS, TOLERANCE = 24, 8192, 1024, 200, 1e-4
CHECK_EVERY = 10 if fixed else 1
torch.manual_seed(0)
streets, places = torch.rand(STREETS, 2, device="cuda"), torch.rand(PLACES, 2, device="cuda")
appeal = torch.exp(-torch.cdist(streets, places) / 0.06)
appeal_by_place = appeal.T.contiguous()
electors = 50 + 100 * torch.rand(STREETS, device="cuda")
booths = torch.randint(4, 9, (PLACES,), device="cuda").float()


def balance(voters):
    capacity = booths * (voters.sum() / booths.sum())
    draw = torch.ones_like(capacity)
    for rounds in range(1, MOST_ROUNDS + 1):
        share = voters / (appeal @ draw)
        previous, draw = draw, capacity / (appeal_by_place @ share)
        if rounds % CHECK_EVERY == 0 and (previous / draw - 1).abs().max() < TOLERANCE:  # the fault
            break
    return draw


plans = []
for _ in range(SCENARIOS):
    with casebook.step():
        turnout = 0.5 + 0.3 * torch.rand_like(electors)
        plans.append(balance(electors * turnout).cpu())
casebook.report(warm_up=3)
