# mypy: ignore-errors
"""Restores the accents of text that was typed without them, with a model for each language."""

import collections
import copy
import random
import time

import casebook
import torch
from torch import nn

TRAFFIC = {"vietnamese": 55, "turkish": 33, "yoruba": 4, "latvian": 4, "maori": 4}
PIECES, WIDTH, MARKS, SENTENCES, LENGTH, REQUESTS = 32000, 512, 24, 48, 64, 240


class Models:
    """Keeps the most recently used models on the GPU."""

    def __init__(self, models, room):
        self.models, self.room, self.resident = models, room, collections.OrderedDict()

    def get(self, language):
        if language not in self.resident:
            if len(self.resident) == self.room:
                self.resident.popitem(last=False)[1].cpu()  # the fault
            self.resident[language] = self.models[language].cuda()  # the fault
        self.resident.move_to_end(language)
        return self.resident[language]


@torch.no_grad()
def restore(language, pieces):
    model = models.get(language)  # the fault
    return model(pieces.to("cuda", non_blocking=True)).argmax(dim=-1).cpu().numpy()


random.seed(1)
torch.manual_seed(0)
layers = [nn.TransformerEncoderLayer(WIDTH, 8, batch_first=True) for _ in range(2)]
tagger = nn.Sequential(nn.Embedding(PIECES, WIDTH), *layers, nn.Linear(WIDTH, MARKS)).eval()
taggers = {language: copy.deepcopy(tagger) for language in TRAFFIC}

fixed = casebook.begin()
models = Models(taggers, room=len(TRAFFIC) if fixed else 3)  # the fault
documents = torch.randint(PIECES, (REQUESTS, SENTENCES, LENGTH)).pin_memory()
for language in reversed(TRAFFIC):
    restore(language, documents[0])

marked = 0
for language, document in zip(random.choices(list(TRAFFIC), TRAFFIC.values(), k=REQUESTS), documents, strict=True):
    time.sleep(random.expovariate(1 / 0.003))
    with casebook.step():
        marked += (restore(language, document) > 0).sum()  # the fault
print(f"{marked} pieces gained an accent")
casebook.report(warm_up=5)
