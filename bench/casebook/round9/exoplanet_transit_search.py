# mypy: ignore-errors
"""Searches a survey's light curves for transits with a bank of matched filters, reading sectors from an archive."""

import collections
import time
from concurrent.futures import ThreadPoolExecutor

import casebook
import cupy as cp
import cupyx
import numpy as np

fixed = casebook.begin()
STARS, CADENCES, TEMPLATES, SECTORS, READERS, ARCHIVE_SECONDS = 1024, 4096, 16384, 240, 8, 0.024
rng = np.random.default_rng(0)
archive = cupyx.empty_pinned((4, STARS, CADENCES), np.float32)
archive[:] = rng.standard_normal(archive.shape, np.float32)


def read_sector(number):
    time.sleep(ARCHIVE_SECONDS)  # the archive's time to answer
    return archive[number % len(archive)]


def sectors(readers):
    wanted, pending = collections.deque(range(SECTORS)), collections.deque()
    while wanted or pending:
        if fixed or not pending:  # the fault
            while wanted and len(pending) < READERS:
                pending.append(readers.submit(read_sector, wanted.popleft()))
        yield pending.popleft().result()  # the fault


periods = cp.asarray(rng.uniform(60, 900, TEMPLATES), cp.float32)
phases = cp.asarray(rng.random(TEMPLATES), cp.float32)
bank = ((cp.arange(CADENCES, dtype=cp.float32)[:, None] / periods + phases) % 1 < 0.02).astype(cp.float32)
bank /= -cp.sqrt(bank.sum(axis=0) + 1)
curves = cp.zeros((STARS, CADENCES), cp.float32)
(curves @ bank).max(axis=1).get()

candidates = 0
with ThreadPoolExecutor(READERS) as readers:
    feed = sectors(readers)
    for _ in range(SECTORS):
        with casebook.step():
            curves.set(next(feed))  # the fault
            significance = (curves @ bank).max(axis=1).get()
        candidates += np.count_nonzero(significance > 5)
print(f"{candidates} stars to follow up")
casebook.report(warm_up=READERS)
