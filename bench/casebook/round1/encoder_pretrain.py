# mypy: ignore-errors
"""Pretrains a wide encoder with gradient accumulation and clipping, and logs the loss of every update."""

import casebook
import torch
from torch import nn

casebook.begin()
MICRO_BATCHES, TOKENS, WIDTH = 4, 8192, 2048


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.down = nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def forward(self, x):
        return x + self.down(nn.functional.gelu(self.up(x)))


with torch.device("cuda"):
    model = nn.Sequential(*[Block() for _ in range(3)]).bfloat16()
    batches = torch.randn(MICRO_BATCHES, TOKENS, WIDTH, dtype=torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)

history = []
for _ in range(16):
    with casebook.step():
        total = torch.zeros((), device="cuda")
        for batch in batches:
            loss = nn.functional.mse_loss(model(batch), batch) / MICRO_BATCHES
            loss.backward()
            total += loss.detach()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        history.append(total.item())
casebook.report(warm_up=2)
