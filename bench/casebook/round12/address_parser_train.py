# mypy: ignore-errors
"""Trains a tagger that splits postal addresses into name, street, town and postcode, and validates it now and then."""

import casebook
import torch
from torch import nn
from torch.cuda import nvtx

casebook.begin()
STEPS, BATCH, LENGTH, WIDTH, FIELDS = 40, 256, 128, 1024, 8
addresses = torch.randint(256, (STEPS + 1, BATCH, LENGTH)).pin_memory()
held_out = addresses[STEPS].cuda()


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.characters = nn.Embedding(256, WIDTH)
        self.positions = nn.Parameter(0.02 * torch.randn(LENGTH, WIDTH))
        options = {"dropout": 0.0, "batch_first": True, "norm_first": True}
        self.blocks = nn.Sequential(*(nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, **options) for _ in range(4)))
        self.fields = nn.Linear(WIDTH, FIELDS)

    def forward(self, text):
        with torch.autocast("cuda", torch.bfloat16):
            return self.fields(self.blocks(self.characters(text) + self.positions)).float().flatten(0, 1)


model = Tagger().cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
history, running_loss = [], torch.zeros((), device="cuda")
for step in casebook.run_ahead(STEPS, warm_up=4, wait=torch.cuda.synchronize):
    with nvtx.range("train"):
        text = addresses[step].cuda(non_blocking=True)
        loss = nn.functional.cross_entropy(model(text), text.flatten() % FIELDS)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        running_loss += loss.detach()
    if step % 12 == 0:
        with nvtx.range("validate"), torch.no_grad():
            accuracy = (model(held_out).argmax(1) == held_out.flatten() % FIELDS).float().mean()
            history.append((step, running_loss.item(), accuracy.item()))
            running_loss.zero_()
