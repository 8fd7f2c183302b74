# mypy: ignore-errors
"""Trains a classifier of gene variants, and remembers each example's loss so that doubtful labels can be reviewed."""

import casebook
import torch
from torch import nn
from torch.cuda import nvtx

fixed = casebook.begin()
torch.manual_seed(0)
EXAMPLES, BATCH, RESIDUES, WIDTH = 2048, 256, 96, 512
embeddings = torch.randn(EXAMPLES, RESIDUES, WIDTH, device="cuda", dtype=torch.bfloat16)
labels = torch.randint(5, (EXAMPLES,), device="cuda")
model = nn.Sequential(nn.Linear(WIDTH, 2048), nn.GELU(), nn.Linear(2048, WIDTH), nn.GELU(), nn.Linear(WIDTH, 8))
model.to("cuda", torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
last_loss = {}

for index in range(52):
    first = index * BATCH % EXAMPLES
    with casebook.step():
        with nvtx.range("forward"):
            logits = model(embeddings[first : first + BATCH]).float().mean(dim=1)
            losses = nn.functional.cross_entropy(logits, labels[first : first + BATCH], reduction="none")
        with nvtx.range("update"):
            optimizer.zero_grad()
            losses.mean().backward()
            optimizer.step()
        with nvtx.range("bookkeeping"):
            losses = losses.detach()
            values = losses.tolist() if fixed else [loss.item() for loss in losses]  # the fault
            last_loss.update(enumerate(values, first))

print("most doubtful:", sorted(last_loss, key=last_loss.get)[-5:])
casebook.report(warm_up=6)
