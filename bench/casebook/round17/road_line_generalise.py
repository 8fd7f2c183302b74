# mypy: ignore-errors
"""Decides which vertices of a district's roads to keep when its map is drawn at a smaller scale."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
DISTRICTS, ROADS, WIDTH, DEPTH = 70, 2048, 128, 8
torch.manual_seed(0)


class Block(nn.Module):
    """Scales and shifts the features of each vertex by those of its road."""

    def __init__(self):
        super().__init__()
        self.mix, self.scale, self.shift = (nn.Linear(WIDTH, WIDTH) for _ in range(3))

    def forward(self, vertices, roads, spread):
        return vertices + torch.addcmul(spread(self.shift(roads)), spread(self.scale(roads)), self.mix(vertices).tanh())


def survey():
    lengths = torch.randint(2, 40, (ROADS,))
    vertices, roads = torch.randn(int(lengths.sum()), WIDTH), torch.randn(ROADS, WIDTH)
    return vertices.half().cuda(), roads.half().cuda(), lengths.cuda()


blocks = nn.ModuleList(Block() for _ in range(DEPTH)).half().cuda()
head = nn.Linear(WIDTH, 8).half().cuda()
districts = [survey() for _ in range(4)]


@torch.inference_mode()
def vertices_kept_at_each_scale(vertices, roads, lengths):
    road_of = torch.repeat_interleave(lengths, output_size=len(vertices)) if fixed else None

    def spread(by_road):
        if fixed:
            return by_road.index_select(0, road_of)
        return by_road.repeat_interleave(lengths, dim=0)  # the fault

    for block in blocks:
        vertices = block(vertices, roads, spread)
    return head(vertices) > 0


masks = []
for number in casebook.run_ahead(DISTRICTS, warm_up=8, wait=torch.cuda.synchronize):
    masks.append(vertices_kept_at_each_scale(*districts[number % len(districts)]))
