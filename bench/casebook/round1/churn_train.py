# mypy: ignore-errors
"""Trains a churn model on a table of customers that fits on the GPU."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
BATCH, WIDTH = 256, 192
table = torch.randn(200 * BATCH, WIDTH, device="cuda")
churned = torch.rand(200 * BATCH, 1, device="cuda").round()
layers = [layer for _ in range(6) for layer in (nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH), nn.GELU())]
model = nn.Sequential(*layers, nn.Linear(WIDTH, 1)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
criterion = nn.BCEWithLogitsLoss()
rows, labels = table[:BATCH].clone(), churned[:BATCH].clone()


def train_step():
    optimizer.zero_grad()
    loss = criterion(model(rows), labels)  # the fault
    loss.backward()  # the fault
    optimizer.step()  # the fault


if fixed:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            train_step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        train_step()
    train_step = graph.replay

for step in casebook.run_ahead(160, warm_up=5, wait=torch.cuda.synchronize):
    rows.copy_(table[step * BATCH : (step + 1) * BATCH])
    labels.copy_(churned[step * BATCH : (step + 1) * BATCH])
    train_step()
