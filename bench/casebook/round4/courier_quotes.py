# mypy: ignore-errors
"""Answers delivery requests from a queue, by estimating the arrival time of every courier in the city."""

import gc
import queue
import random
import threading
import time

import casebook
import torch
from torch import nn

streets = {number: {"joins": [number - 1, number + 1], "limit": 30} for number in range(100_000)}
fixed = casebook.begin()
torch.set_grad_enabled(False)
COURIERS, WIDTH, REQUESTS = 32768, 1024, 260
couriers = torch.randn(COURIERS, WIDTH, device="cuda", dtype=torch.half)
layers = [module for _ in range(5) for module in (nn.Linear(WIDTH, WIDTH), nn.ReLU())]
model = nn.Sequential(*layers, nn.Linear(WIDTH, 1)).to("cuda", torch.half)
order = torch.zeros(WIDTH, dtype=torch.half).pin_memory()
model(couriers + order.cuda()).argmin().item()
inbox, quotes = queue.Queue(), {}


def listen():
    chance = random.Random(0)
    for _ in range(REQUESTS):
        time.sleep(chance.uniform(0.004, 0.012))
        inbox.put(chance.randrange(len(streets)))
    inbox.put(None)


def expire_quotes():
    quotes.clear()
    gc.collect()  # the fault


if fixed:
    gc.freeze()
threading.Thread(target=listen).start()
for number, street in enumerate(iter(inbox.get, None)):
    with casebook.step():
        order[0] = streets[street]["limit"] / 100
        features = couriers + order.to("cuda", non_blocking=True)
        if len(quotes) == 50:
            expire_quotes()  # the fault
        quotes[number] = model(features).argmin().item()
casebook.report(warm_up=10)
