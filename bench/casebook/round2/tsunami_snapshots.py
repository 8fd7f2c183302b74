# mypy: ignore-errors
"""Propagates a wave over an ocean basin, and archives a compressed strip of the coast at intervals."""

import zlib
from concurrent.futures import ThreadPoolExecutor

import casebook
import cupy as cp
import numpy as np

fixed = casebook.begin()
SIDE = 8192
leapfrog = cp.ElementwiseKernel(
    "raw float32 now, int32 side",
    "float32 past",
    """
    const int last = side * side - 1;
    const float around = now[(i + 1) & last] + now[(i - 1) & last] + now[(i + side) & last] + now[(i - side) & last];
    past = 2 * now[i] - past + 0.2f * (around - 4 * now[i]);
    """,
    "leapfrog",
)
now, past = cp.zeros((SIDE, SIDE), cp.float32), cp.zeros((SIDE, SIDE), cp.float32)
now[:64].set(np.random.default_rng(0).random((64, SIDE), dtype=np.float32))
archive, archiver = [], ThreadPoolExecutor(2)

for second in range(1, 201):
    with casebook.step():
        for _ in range(4):
            leapfrog(now, SIDE, past)
            now, past = past, now
        cp.cuda.get_current_stream().synchronize()
        if second % 25 == 12:
            coast = now[:8].get()
            if fixed:
                archive.append(archiver.submit(zlib.compress, coast))
            else:
                archive.append(zlib.compress(coast))  # the fault
archiver.shutdown()
casebook.report(warm_up=3)
