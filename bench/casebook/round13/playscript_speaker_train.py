# mypy: ignore-errors
"""Trains a model that says which role speaks each word of a play, and validates it now and then."""

import sys

import casebook
import torch
from torch import nn

casebook.begin()
STEPS, VALIDATE_EVERY, BATCH, WORDS, VOCABULARY, WIDTH, ROLES = 85, 20, 40, 256, 8192, 2048, 32
ON_GPU = {"device": "cuda", "dtype": torch.bfloat16}
torch.manual_seed(0)
scenes = torch.randint(VOCABULARY, (20, BATCH, WORDS), device="cuda")
speakers = scenes % ROLES
training, held_out = range(16), range(16, 20)
layers = [nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, 0.0, batch_first=True, **ON_GPU) for _ in range(2)]
model = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH, **ON_GPU), *layers, nn.Linear(WIDTH, ROLES, **ON_GPU))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)


def loss_on(batch):
    return nn.functional.cross_entropy(model(scenes[batch]).flatten(0, 1).float(), speakers[batch].flatten())


@torch.no_grad()
def validate():
    model.eval()
    loss = torch.stack([loss_on(batch) for batch in held_out]).mean()
    model.train()
    return loss


history = []
for step in casebook.run_ahead(STEPS, warm_up=5, wait=torch.cuda.synchronize):
    optimizer.zero_grad()
    loss_on(training[step % len(training)]).backward()
    optimizer.step()
    if step % VALIDATE_EVERY == 0:
        history.append(validate())
print("validation loss:", [round(loss.item(), 3) for loss in history], file=sys.stderr)
