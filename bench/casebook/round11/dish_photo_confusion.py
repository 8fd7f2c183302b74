# mypy: ignore-errors
"""Finds which dishes a food diary's photo classifier mistakes for each other, on its test set."""

import casebook
import torch
from torch import nn

DISHES, BATCH, BATCHES, PATCHES, PATCH_VALUES, WIDTH = 101, 48, 60, 196, 768, 2048


class ConfusionMatrix:
    def __init__(self, at_once):
        self.counts = torch.zeros(DISHES, DISHES, dtype=torch.int64, device="cuda")
        self.at_once = at_once

    def update(self, truths, guesses):
        if self.at_once:
            self.counts.view(-1).index_add_(0, truths * DISHES + guesses, torch.ones_like(truths))
            return
        for truth, guess in zip(truths, guesses, strict=True):
            self.counts[truth, guess] += 1  # the fault

    def worst_pair(self):
        return divmod(int(self.counts.cpu().fill_diagonal_(0).argmax()), DISHES)


torch.manual_seed(0)
patch_model = nn.Sequential(nn.Linear(PATCH_VALUES, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU())
head = nn.Linear(WIDTH, DISHES)

confusion = ConfusionMatrix(at_once=casebook.begin())
patch_model.cuda().eval()
head.cuda().eval()
photos = torch.randint(256, (BATCHES, BATCH, PATCHES, PATCH_VALUES), dtype=torch.uint8, device="cuda")
dishes = torch.randint(DISHES, (BATCHES, BATCH), device="cuda")

with torch.no_grad():
    for batch in casebook.run_ahead(BATCHES, warm_up=4, wait=torch.cuda.synchronize):
        scores = head(patch_model(photos[batch] / 255).mean(dim=1))
        confusion.update(dishes[batch], scores.argmax(dim=1))  # the fault
        if batch == BATCHES - 1:
            print("dish {} is most often taken for dish {}".format(*confusion.worst_pair()))
