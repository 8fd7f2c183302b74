# mypy: ignore-errors
"""Stacks the shots of a survey into an image. The traces of each shot are stored compressed."""

import zlib
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import casebook
import cupy as cp
import cupyx
import numpy as np

fixed = casebook.begin()
SHOTS, RECEIVERS, SAMPLES = 70, 256, 2048
stored = zlib.compress(np.random.default_rng(0).integers(-900, 900, (RECEIVERS, SAMPLES), dtype=np.int16), 1)
migrate = cp.ElementwiseKernel(
    "raw int16 traces, int32 receivers, int32 samples",
    "float32 image",
    """
    const float x = i % 4096, z = i / 4096;
    float sum = 0;
    for (int r = 0; r < receivers; ++r) sum += traces[r * samples + int(0.3f * hypotf(x - 16 * r, z)) % samples];
    image += sum;
    """,
    "migrate",
)
image = cp.zeros((1024, 4096), cp.float32)
traces = cp.empty((RECEIVERS, SAMPLES), cp.int16)
staging = cupyx.empty_pinned((RECEIVERS, SAMPLES), np.int16)
readers = ThreadPoolExecutor(3)
upcoming = deque(readers.submit(zlib.decompress, stored) for _ in range(3 if fixed else 0))

for _ in range(SHOTS):
    with casebook.step():
        if fixed:
            shot = upcoming.popleft().result()
            upcoming.append(readers.submit(zlib.decompress, stored))
        else:
            shot = zlib.decompress(stored)  # the fault
        staging[:] = np.frombuffer(shot, np.int16).reshape(staging.shape)
        traces.set(staging)
        migrate(traces, RECEIVERS, SAMPLES, image)
        cp.cuda.get_current_stream().synchronize()
casebook.report(warm_up=3)
