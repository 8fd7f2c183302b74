# mypy: ignore-errors
"""Learns from loyalty-card histories which shoppers will redeem a coupon."""

import casebook
import torch
from torch import nn
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, TensorDataset

FEATURES, WIDTH, BATCH, STEPS = 48, 2048, 4096, 56
torch.set_num_threads(1)
torch.manual_seed(0)
histories = torch.randn(BATCH * STEPS, FEATURES)
redeemed = (histories[:, :6].sum(1, keepdim=True) > 1).float()
shoppers = TensorDataset(histories, redeemed)

fixed = casebook.begin()
if fixed:
    whole_batches = BatchSampler(RandomSampler(shoppers), BATCH, drop_last=True)
    loader = DataLoader(shoppers, sampler=whole_batches, batch_size=None, pin_memory=True)
else:
    loader = DataLoader(shoppers, batch_size=BATCH, shuffle=True, pin_memory=True)  # the fault
with torch.device("cuda"):
    hidden = [layer for _ in range(2) for layer in (nn.Linear(WIDTH, WIDTH), nn.ReLU())]
    model = nn.Sequential(nn.Linear(FEATURES, WIDTH), nn.ReLU(), *hidden, nn.Linear(WIDTH, 1))
optimizer = torch.optim.Adam(model.parameters(), lr=3e-4, fused=True)
total = torch.zeros((), device="cuda")

batches = iter(loader)
for _ in casebook.run_ahead(STEPS, warm_up=6, wait=torch.cuda.synchronize):
    inputs, labels = next(batches)  # the fault
    logits = model(inputs.to("cuda", non_blocking=True))
    loss = nn.functional.binary_cross_entropy_with_logits(logits, labels.to("cuda", non_blocking=True))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    total += loss.detach()
