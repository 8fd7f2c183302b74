# mypy: ignore-errors
"""Fine-tunes a residual network with gradient accumulation, and skips an update whose gradients overflowed."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
MICRO_BATCHES, TOKENS, WIDTH = 3, 4096, 1024


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x):
        return x + self.down(torch.relu(self.up(self.norm(x))))


with torch.device("cuda"):
    model = nn.Sequential(*[Block() for _ in range(12)]).bfloat16()
    batches = torch.randn(MICRO_BATCHES, TOKENS, WIDTH, dtype=torch.bfloat16)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)

for _ in range(12):
    with casebook.step(), torch.cuda.nvtx.range("update"):
        overflowed = False
        for batch in batches:
            with torch.cuda.nvtx.range("micro-batch"):
                (model(batch).square().mean() / MICRO_BATCHES).backward()
                if not fixed:
                    for parameter in model.parameters():
                        if not torch.isfinite(parameter.grad).all():  # the fault
                            overflowed = True
        if fixed:
            overflowed = not nn.utils.get_total_norm([p.grad for p in model.parameters()]).isfinite()
        if not overflowed:
            optimizer.step()
        optimizer.zero_grad()
        torch.cuda.synchronize()
casebook.report(warm_up=2)
