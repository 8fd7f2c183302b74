# mypy: ignore-errors
"""Chooses a hint for a pupil who is stuck, from their recent answers, with a CUDA graph for each padded length."""

import functools
import random
import time

import casebook
import torch
from torch import nn

fixed = casebook.begin()
WIDTH, HINTS, REQUESTS = 512, 200, 300
LENGTHS, SHARES = (32, 64, 96, 128, 192, 256), (34, 30, 18, 10, 5, 3)
torch.set_grad_enabled(False)
with torch.device("cuda"):
    blocks = [layer for _ in range(16) for layer in (nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU())]
    tutor = nn.Sequential(*blocks, nn.Linear(WIDTH, HINTS)).half()
history = torch.randn(max(LENGTHS), WIDTH).half().pin_memory()
capturing = torch.cuda.Stream()


def choose(answers):
    return tutor(answers).mean(0).argmax()


@functools.lru_cache(maxsize=len(LENGTHS) if fixed else 4)  # the fault
def graph_for(length):
    answers = torch.zeros(length, WIDTH, device="cuda", dtype=torch.half)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=capturing):  # the fault
        hint = choose(answers)  # the fault
    return graph, answers, hint


def serve(length):
    graph, answers, hint = graph_for(length)  # the fault
    answers.copy_(history[:length], non_blocking=True)
    graph.replay()
    return hint.item()


torch.cuda.synchronize()
for length in reversed(LENGTHS):
    with torch.cuda.stream(capturing):
        choose(history[:length].cuda()).item()
    serve(length)

pupils = random.Random(11)
given = set()
for length in pupils.choices(LENGTHS, SHARES, k=REQUESTS):
    time.sleep(pupils.uniform(0.001, 0.006))
    with casebook.step(), torch.cuda.nvtx.range("hint"):
        given.add(serve(length))  # the fault
print(f"{len(given)} different hints given")
casebook.report(warm_up=5)
