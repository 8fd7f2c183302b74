# mypy: ignore-errors
"""Keeps the day's quotes from airlines, and alerts travellers when a route's lowest usable fare drops."""

import time

import casebook
import cupy as cp
import numpy as np

ROUTES, BACKLOG, FRESH, POLLS, PERIOD, NO_FARE = 4096, 600_000, 2000, 72, 0.015, 1 << 30
RANGES = {"route": (0, ROUTES), "days_ahead": (0, 330), "seats": (0, 9), "cents": (3000, 150_000)}
rng = np.random.default_rng(0)

lowest_fares = cp.ElementwiseKernel(
    "int32 route, int32 days_ahead, int32 seats, int32 cents",
    "raw int32 lowest",
    "if (days_ahead >= 7 && seats >= 2) atomicMin(&lowest[route], cents)",
    "lowest_fares",
)


def quotes(count):
    return np.stack([rng.integers(low, high, count, dtype=np.int32) for low, high in RANGES.values()])


class Table:
    def __init__(self, rows, spare):
        self.length = rows.shape[1]
        self.columns = [cp.asarray(np.pad(column, (0, spare))) for column in rows]

    def append(self, rows):
        start, self.length = self.length, self.length + rows.shape[1]
        for index, added in enumerate(cp.asarray(rows)):
            if self.length <= len(self.columns[index]):
                self.columns[index][start : self.length] = added
            else:
                self.columns[index] = cp.concatenate([self.columns[index], added])  # the fault

    def lowest(self):
        fares = cp.full(ROUTES, NO_FARE, cp.int32)
        lowest_fares(*(column[: self.length] for column in self.columns), fares)
        return fares.get()


backlog, feed = quotes(BACKLOG), [quotes(FRESH) for _ in range(POLLS)]
fixed = casebook.begin()
table = Table(backlog, spare=POLLS * FRESH if fixed else 0)  # the fault
table.append(feed[0])
best, alerts = table.lowest(), 0

start = time.monotonic()
for poll in range(1, POLLS):
    casebook.sleep_until(start + poll * PERIOD)
    with casebook.step():
        table.append(feed[poll])  # the fault
        earlier, best = best, table.lowest()
        alerts += np.count_nonzero(best < earlier)
print(f"{alerts} alerts from {table.length} quotes")
casebook.report(warm_up=3)
