# mypy: ignore-errors
"""Reports each delivery depot's mean transit time and share of late parcels, for every day of a month."""

import casebook
import cupy as cp
import numpy as np

fixed = casebook.begin()
DAYS, PARCELS, DEPOTS, PROMISED_HOURS = 31, 200_000, 40, 48.0
rng = np.random.default_rng(9)
depots = cp.asarray(rng.integers(DEPOTS, size=(DAYS, PARCELS), dtype=np.int32))
posted = cp.asarray(rng.uniform(0, 24, (DAYS, PARCELS)))
delivered = posted + cp.asarray(rng.gamma(6, 6, (DAYS, PARCELS)))


def depot_by_depot(depot, hours):
    table = cp.empty((2, DEPOTS))
    for number in range(DEPOTS):
        own = hours[depot == number]  # the fault
        table[0, number] = own.mean()
        table[1, number] = (own > PROMISED_HOURS).mean()
    return table


def all_depots(depot, hours):
    late = (hours > PROMISED_HOURS).astype(cp.float64)
    totals = [cp.bincount(depot, weights=column, minlength=DEPOTS) for column in (hours, late)]
    return cp.stack(totals) / cp.bincount(depot, minlength=DEPOTS)


summarise = all_depots if fixed else depot_by_depot
month = []
for day in range(DAYS):
    with casebook.step():
        month.append(summarise(depots[day], delivered[day] - posted[day]).get())
casebook.report(warm_up=3)
