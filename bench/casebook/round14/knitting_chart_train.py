# mypy: ignore-errors
"""Trains a model to fill in the hidden stitches of a knitting chart, and checks it on held-out charts now and then."""

import casebook
import torch
from torch import nn

casebook.begin()
STEPS, CHECK_EVERY, CHARTS, STITCHES, KINDS, WIDTH = 44, 10, 48, 512, 256, 1536
ON_GPU = {"device": "cuda", "dtype": torch.bfloat16}
charts = torch.randint(1, KINDS, (STEPS + 1, CHARTS, STITCHES)).pin_memory()
embed = nn.Embedding(KINDS, WIDTH, **ON_GPU)
places = nn.Parameter(0.02 * torch.randn(STITCHES, WIDTH, **ON_GPU))
blocks = [
    nn.TransformerEncoderLayer(WIDTH, 12, 4 * WIDTH, dropout=0.0, batch_first=True, norm_first=True, **ON_GPU)
    for _ in range(3)
]
body = nn.Sequential(*blocks, nn.LayerNorm(WIDTH, **ON_GPU), nn.Linear(WIDTH, KINDS, **ON_GPU))
optimizer = torch.optim.AdamW([places, *embed.parameters(), *body.parameters()], lr=1e-4, fused=True)


def loss_on(batch):
    stitches = batch.cuda(non_blocking=True)
    hidden = torch.rand(stitches.shape, device="cuda") < 0.2
    guesses = body(embed(stitches.masked_fill(hidden, 0)) + places)
    wanted = stitches.masked_fill(~hidden, -100)
    return nn.functional.cross_entropy(guesses.flatten(0, 1).float(), wanted.flatten())


held_out = []
for number in casebook.run_ahead(STEPS, warm_up=4, wait=torch.cuda.synchronize):
    optimizer.zero_grad()
    loss_on(charts[number]).backward()
    optimizer.step()
    if number % CHECK_EVERY == 0:
        with torch.no_grad():
            held_out.append(loss_on(charts[-1]).item())
