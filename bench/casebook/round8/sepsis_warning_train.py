# mypy: ignore-errors
"""Trains an early warning of sepsis on vital signs and laboratory results, many of which were never measured."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
MEASURES, WIDTH, BATCH, STEPS = 96, 512, 2048, 46
torch.manual_seed(0)
torch.autograd.set_detect_anomaly(not fixed)  # the fault


class Warner(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Linear(2 * MEASURES, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))
            for _ in range(8)
        )
        self.risk = nn.Linear(WIDTH, 1)

    def forward(self, chart):
        state = self.embed(torch.cat([chart.nan_to_num(), chart.isnan().float()], dim=1))
        for block in self.blocks:
            state = state + block(state)
        return self.risk(state).squeeze(1)


with torch.device("cuda"):
    model = Warner()
    charts = torch.randn(STEPS, BATCH, MEASURES)
    septic = (charts[..., :4].sum(-1) > 3).float()
    charts.masked_fill_(torch.rand_like(charts) < 0.3, float("nan"))
    criterion = nn.BCEWithLogitsLoss(pos_weight=torch.full((), 12.0))
optimizer = torch.optim.AdamW(model.parameters(), lr=2e-4, fused=True)

for batch in casebook.run_ahead(STEPS, warm_up=4, wait=torch.cuda.synchronize):
    loss = criterion(model(charts[batch]), septic[batch])
    optimizer.zero_grad()
    loss.backward()  # the fault
    optimizer.step()
