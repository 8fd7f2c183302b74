# mypy: ignore-errors
"""Learns to name the ingredient that was left out of a recipe, and slows its learning when validation stalls."""

import casebook
import torch
from torch import nn
from torch.nn import functional

INGREDIENTS, PER_RECIPE, WIDTH, BATCH, EPOCH, EPOCHS = 4096, 12, 2048, 4096, 24, 4

torch.manual_seed(0)
cuisine = torch.randint(INGREDIENTS - 64, (EPOCH + 2, BATCH, 1))
recipes = cuisine + torch.randint(64, (EPOCH + 2, BATCH, PER_RECIPE))
model = nn.Sequential(
    nn.Linear(INGREDIENTS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, INGREDIENTS)
)

casebook.begin()
model.cuda()
recipes = recipes.pin_memory()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=0)


def loss_on(batch, hidden):
    batch = batch.to("cuda", non_blocking=True).roll(hidden + 1, dims=1)
    pantry = torch.zeros(BATCH, INGREDIENTS, device="cuda").scatter_(1, batch[:, 1:], 1.0)
    return functional.cross_entropy(model(pantry), batch[:, 0].contiguous())


@torch.no_grad()
def validate():
    return torch.stack([loss_on(batch, 0) for batch in recipes[EPOCH:]]).mean().item()


for update in casebook.run_ahead(EPOCHS * EPOCH, warm_up=4, wait=torch.cuda.synchronize):
    epoch, position = divmod(update, EPOCH)
    if position == 0:
        held_out = validate()
        schedule.step(held_out)
        print(f"epoch {epoch}: validation loss {held_out:.3f}")
    optimizer.zero_grad()
    loss_on(recipes[position], epoch).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
