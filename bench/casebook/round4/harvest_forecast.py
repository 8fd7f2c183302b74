# mypy: ignore-errors
"""Fits crop yields to a season's weather, from shards in an object store."""

import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, pairwise

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
FIELDS, READINGS, HIDDEN = 4096, 128, 4096
rng = np.random.default_rng(0)
store = [(rng.random((FIELDS, READINGS), dtype=np.float32), rng.random(FIELDS, dtype=np.float32)) for _ in range(8)]
shapes = pairwise([READINGS, HIDDEN, HIDDEN, 1])
weights = [jax.device_put(0.01 * rng.standard_normal(shape, dtype=np.float32)) for shape in shapes]


def fetch(shard):
    time.sleep(0.008)  # stands for the round trip to the store
    return store[shard % len(store)]


def fetch_ahead(depth):
    pool = ThreadPoolExecutor(depth)
    pending = deque(pool.submit(fetch, shard) for shard in range(depth))
    for shard in count(depth):
        yield pending.popleft().result()
        pending.append(pool.submit(fetch, shard))


def error(weights, weather, yields):
    hidden = weather
    for layer in weights[:-1]:
        hidden = jnp.tanh(hidden @ layer)
    return jnp.mean(((hidden @ weights[-1])[:, 0] - yields) ** 2)


@partial(jax.jit, donate_argnums=0)
def update(weights, weather, yields):
    slopes = jax.grad(error)(weights, weather, yields)
    return [layer - 1e-3 * slope for layer, slope in zip(weights, slopes, strict=True)]


def wait():
    jax.block_until_ready(weights)


shards = fetch_ahead(depth=8) if fixed else map(fetch, count())  # the fault
for _ in casebook.run_ahead(200, warm_up=15, wait=wait):
    weather, yields = next(shards)  # the fault
    with jax.profiler.TraceAnnotation("update"):
        weights = update(weights, weather, yields)  # the fault
