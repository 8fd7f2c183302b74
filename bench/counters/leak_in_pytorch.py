# mypy: ignore-errors
"""A loop that keeps a tensor of 64 MiB from each of its 100 steps."""

import torch

weights = torch.randn(4096, 4096, device="cuda")
history = []
for _ in range(100):
    history.append(weights @ weights)  # pytorch
    torch.cuda.synchronize()
