# mypy: ignore-errors
"""Forecasts heat demand for each building of a district, with one shared network and the building's own adapters."""

import casebook
import torch
from torch import nn

fixed = casebook.begin()
BUILDINGS, SCENARIOS, WIDTH, RANK, LAYERS = 110, 1024, 1024, 8, 16
torch.set_grad_enabled(False)


def adapter():
    return nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, RANK), nn.Linear(RANK, WIDTH))


with torch.device("cuda"):
    shared = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(LAYERS)).half()
    adapters = nn.ModuleList(adapter() for _ in range(LAYERS)).half()
    weather = torch.randn(SCENARIOS, WIDTH).half()
names, parameters = zip(*adapters.named_parameters(), strict=True)
sizes = [parameter.numel() for parameter in parameters]
in_use = nn.utils.parameters_to_vector(parameters)
nn.utils.vector_to_parameters(in_use, parameters)  # they are now views of in_use
store = (0.02 * torch.randn(BUILDINGS, len(in_use))).half().pin_memory()
checkpoints = [
    {name: part.view(like.shape) for name, part, like in zip(names, row.split(sizes), parameters, strict=True)}
    for row in store
]


def forecast():
    state = weather
    for layer, own in zip(shared, adapters, strict=True):
        state = layer(state).relu_() + own(state)
    return state.mean(dtype=torch.float32)


side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
torch.cuda.synchronize()
with torch.cuda.stream(side):
    forecast()
with torch.cuda.graph(graph, stream=side):
    demand = forecast()

total = 0.0
for building in range(BUILDINGS):
    with casebook.step():
        if fixed:
            in_use.copy_(store[building], non_blocking=True)
        else:
            adapters.load_state_dict(checkpoints[building])  # the fault
        graph.replay()
        total += demand.item()
print(f"{total:.2f} MW for the district")
casebook.report(warm_up=5)
