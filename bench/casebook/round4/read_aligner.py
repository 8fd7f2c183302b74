# mypy: ignore-errors
"""Matches DNA reads against a viral genome by edit distance, with a thread for each of the sequencer's lanes."""

from concurrent.futures import ThreadPoolExecutor

import casebook
import cupy as cp
import cupyx
import numpy as np

fixed = casebook.begin()
LANES, BATCHES, READS, BASES = 4, 100, 2048, 30_000
SOURCE = r"""
typedef unsigned long long Bits;
extern "C" __global__ void align(const Bits* reads, const unsigned char* genome, int bases, int* distances) {
  const int read = blockIdx.x * blockDim.x + threadIdx.x;
  const Bits low = reads[2 * read], high = reads[2 * read + 1];
  Bits up = ~0ull, down = 0;
  int distance = 64, best = 64;
  for (int at = 0; at < bases; ++at) {
    const Bits base = genome[at];
    const Bits same = ~(low ^ (0 - (base & 1))) & ~(high ^ (0 - (base >> 1)));
    const Bits vertical = same | down, across = (((same & up) + up) ^ up) | same;
    const Bits rise = down | ~(across | up), fall = up & across;
    distance += (int)(rise >> 63) - (int)(fall >> 63);
    up = (fall << 1) | ~(vertical | (rise << 1));
    down = (rise << 1) & vertical;
    best = min(best, distance);
  }
  distances[read] = best;
}
"""
align = cp.RawKernel(SOURCE, "align")
align.compile()
genome = cp.asarray(np.random.default_rng(0).integers(4, size=BASES, dtype=np.uint8))
cp.cuda.Device().synchronize()


def serve_lane(lane):
    rng = np.random.default_rng(lane)
    incoming, found = cupyx.empty_pinned(2 * READS, np.uint64), cupyx.empty_pinned(READS, np.int32)
    stream = cp.cuda.Stream(non_blocking=True) if fixed else cp.cuda.Stream.null  # the fault
    matches = 0
    with stream:
        reads, distances = cp.empty(2 * READS, cp.uint64), cp.empty(READS, cp.int32)
        for _ in range(BATCHES):
            incoming[:] = rng.integers(2**64, size=2 * READS, dtype=np.uint64)
            with casebook.step():
                reads.set(incoming, stream=stream)  # the fault
                align((READS // 128,), (128,), (reads, genome, np.int32(BASES), distances))  # the fault
                distances.get(stream=stream, out=found)  # the fault
                stream.synchronize()
            matches += int((found < 22).sum())
    return matches


with ThreadPoolExecutor(LANES) as pool:
    print("matches:", sum(pool.map(serve_lane, range(LANES))))
casebook.report(warm_up=5 * LANES)
