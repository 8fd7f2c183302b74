# mypy: ignore-errors
"""Screens a telephone exchange's call attempts for robocalls, and rates the finished calls in the background."""

import collections
import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import casebook
import torch
from torch import nn

ATTEMPTS, FEATURES, WIDTH, BATCHES, BATCHES_PER_BILL = 2048, 64, 1024, 300, 40
random.seed(0)
finished_calls = [(random.randrange(5000), random.randrange(1, 900), random.randrange(24)) for _ in range(120_000)]


def rate_calls():
    cents = collections.Counter()
    for subscriber, seconds, hour in finished_calls:
        cents[subscriber] += max(5, round(seconds / 60 * (4 if 8 <= hour < 18 else 1.5)))
    return cents.total()


fixed = casebook.begin()
billing = ProcessPoolExecutor(1, multiprocessing.get_context("fork")) if fixed else ThreadPoolExecutor(1)  # the fault
billing.submit(int).result()  # starts the worker
torch.manual_seed(0)
layers = [nn.Linear(FEATURES, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()]
model = nn.Sequential(*layers, nn.Linear(WIDTH, 1)).cuda().eval()
signalling = torch.randn(16, ATTEMPTS, FEATURES).pin_memory()


@torch.inference_mode()
def screen(attempts):
    return (model(attempts.to("cuda", non_blocking=True)) > 0).cpu().numpy()


screen(signalling[0])
bills, blocked = [], 0
for batch in range(BATCHES):
    if batch % BATCHES_PER_BILL == BATCHES_PER_BILL // 2:
        bills.append(billing.submit(rate_calls))  # the fault
    time.sleep(random.uniform(0.001, 0.006))
    with casebook.step():
        blocked += screen(signalling[batch % len(signalling)]).sum()  # the fault
billing.shutdown()
print(f"{blocked} calls blocked, and {sum(bill.result() for bill in bills)} cents billed")
casebook.report(warm_up=5)
