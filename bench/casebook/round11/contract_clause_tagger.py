# mypy: ignore-errors
"""Marks the indemnities, liability caps and other clauses in a data room's contracts, with a long-context encoder."""

import functools

import casebook
import torch
from torch import nn
from torch.nn import functional

PIECES, WIDTH, HEADS, LENGTH, CONTRACTS, CLAUSES, BATCHES = 30000, 512, 8, 1024, 16, 41, 72


def distance_penalty(length):
    """Each head attends less to far tokens, at a slope of its own."""
    place = torch.arange(length, dtype=torch.float32)
    slopes = 0.5 ** torch.arange(1, HEADS + 1)
    penalty = -slopes[:, None, None] * (place[:, None] - place).abs()  # the fault
    return penalty[None].to("cuda", torch.bfloat16)  # the fault


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.widen = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU())
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, states, penalty):
        query, key, value = self.project(states).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, attn_mask=penalty)
        states = states + self.merge(attended.transpose(1, 2).flatten(2))
        return states + self.narrow(self.widen(states))


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Embedding(PIECES, WIDTH), nn.Linear(WIDTH, CLAUSES)
        self.layers = nn.ModuleList(Layer() for _ in range(4))

    def forward(self, pieces):
        penalty = distance_penalty(pieces.shape[1])  # the fault
        states = self.embed(pieces)
        for layer in self.layers:
            states = layer(states, penalty)
        return self.head(states).argmax(dim=-1)


torch.manual_seed(0)
tagger = Tagger().eval()
if casebook.begin():
    distance_penalty = functools.cache(distance_penalty)
tagger.to("cuda", torch.bfloat16)
data_room = torch.randint(PIECES, (BATCHES, CONTRACTS, LENGTH)).pin_memory()

indemnities = 0
with torch.inference_mode():
    for batch in data_room:
        with casebook.step():
            tags = tagger(batch.to("cuda", non_blocking=True)).cpu().numpy()  # the fault
            indemnities += (tags == 7).any(axis=1).sum()
print(f"{indemnities} contracts have an indemnity")
casebook.report(warm_up=4)
