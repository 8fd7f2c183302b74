# mypy: ignore-errors
"""Trains a transformer to tell a harbour master when a ship will reach the pilot station, from its AIS track."""

import casebook
import torch
from torch import nn

casebook.begin()
STEPS, BATCH, FIXES, FIELDS, WIDTH, CHECK_EVERY = 60, 64, 256, 16, 1536, 20
ON_GPU = {"device": "cuda", "dtype": torch.bfloat16}


class Arrival(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Linear(FIELDS, WIDTH, **ON_GPU)
        self.layers = nn.Sequential(
            *(nn.TransformerEncoderLayer(WIDTH, 12, 4 * WIDTH, 0.0, batch_first=True, **ON_GPU) for _ in range(3))
        )
        self.hours = nn.Linear(WIDTH, 1, **ON_GPU)

    def forward(self, track):
        return self.hours(self.layers(self.embed(track)).mean(dim=1)).squeeze(1).float()


model = Arrival()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
tracks = torch.randn(9, BATCH, FIXES, FIELDS).bfloat16().pin_memory()
hours = (48 * torch.rand(9, BATCH)).pin_memory()


def error_on(batch):
    track, truth = tracks[batch].cuda(non_blocking=True), hours[batch].cuda(non_blocking=True)
    return nn.functional.smooth_l1_loss(model(track), truth)


held_out_errors = []
for number in casebook.run_ahead(STEPS, warm_up=4, wait=torch.cuda.synchronize):
    optimizer.zero_grad()
    error_on(number % 8).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    if number % CHECK_EVERY == 0:
        with torch.no_grad():
            held_out_errors.append(error_on(8).item())
