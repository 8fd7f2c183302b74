# mypy: ignore-errors
"""Answers batches of nearest-neighbour queries, which another thread puts in a queue as they arrive."""

import queue
import random
import threading
import time

import casebook
import cupy as cp
import cupyx
from cupy.cuda import nvtx

casebook.begin()
QUERIES, WIDTH, DOCUMENTS = 512, 1024, 131072
index = cp.full((WIDTH, DOCUMENTS), 0.01, dtype=cp.float32)
queries = cp.empty((QUERIES, WIDTH), dtype=cp.float32)
request = cupyx.zeros_pinned((QUERIES, WIDTH), dtype="float32")
reply = cupyx.zeros_pinned(QUERIES, dtype="int64")
inbox = queue.Queue()


def answer():
    with casebook.step():
        nvtx.RangePush("search")
        queries.set(request)
        (queries @ index).argmax(axis=1).get(out=reply)
        nvtx.RangePop()


def clients():
    arrivals = random.Random(3)
    for ticket in range(1, 61):
        time.sleep(arrivals.expovariate(100))
        inbox.put(ticket)
    inbox.put(None)


for _ in range(2):
    answer()
threading.Thread(target=clients).start()
while inbox.get():
    answer()
casebook.report(warm_up=2)
