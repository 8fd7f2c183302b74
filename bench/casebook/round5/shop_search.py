# mypy: ignore-errors
"""Finds the best product for each shopper's query, while another thread keeps the catalogue's index fresh."""

import random
import threading
import time

import casebook
import torch
from torch import nn

fixed = casebook.begin()
PRODUCTS, CHUNK, FEATURES, QUERIES = 196_608, 4096, 1024, 300
encoder = nn.Sequential(nn.Linear(FEATURES, 4096), nn.ReLU(), nn.Linear(4096, 4096), nn.ReLU(), nn.Linear(4096, 128))
encoder.to("cuda", torch.half).requires_grad_(False)
catalogue = torch.randn(PRODUCTS, FEATURES, device="cuda", dtype=torch.half)
indexes = [torch.zeros(PRODUCTS, 128, device="cuda", dtype=torch.half) for _ in range(2)]
queries = torch.randn(QUERIES, 1, FEATURES).half().pin_memory()
indexed, closing = threading.Event(), threading.Event()


def refresh_index():
    while not closing.is_set():
        for first in range(0, PRODUCTS, CHUNK):
            indexes[1][first : first + CHUNK] = encoder(catalogue[first : first + CHUNK])  # the fault
        torch.cuda.current_stream().synchronize()
        indexes.reverse()
        indexed.set()
        closing.wait(0.1)


def search(query):
    wanted = encoder(query.to("cuda", non_blocking=True))  # the fault
    return (wanted @ indexes[0].T).argmax().item()  # the fault


torch.cuda.synchronize()
torch.cuda.set_stream(torch.cuda.Stream(priority=-1) if fixed else torch.cuda.default_stream())  # the fault
search(queries[0])
refresher = threading.Thread(target=refresh_index)
refresher.start()
indexed.wait()
chance = random.Random(0)
shown = set()
for query in queries:
    time.sleep(chance.uniform(0.002, 0.008))
    with casebook.step():
        shown.add(search(query))  # the fault
closing.set()
refresher.join()
print(f"{len(shown)} products shown")
casebook.report(warm_up=10)
