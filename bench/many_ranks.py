#!/usr/bin/env python3
"""Analyses a made-up job of 8, 128 and 1,024 ranks with --html, and fails if memory or time grows too fast.

Usage: many_ranks.py DISPATCHPROBE
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from analysis_speed import Command, median_costs

STEPS = 10
LAYERS = 8
KERNELS_A_LAYER = 50
STRAGGLER = 5


def write_rank(path: Path, rank: int) -> None:
    """Times are in microseconds. The straggler's kernels take twice as long, and each clock has its own offset."""
    events: list[dict[str, object]] = []

    def add(category: str, name: str, start: int, duration: int, correlation: int) -> None:
        arguments = {"correlation": correlation, "device": 0, "stream": 7}
        times = {"ts": start + rank * 977, "dur": duration}
        events.append({"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, **times, "args": arguments})

    kernel_us = 200 if rank == STRAGGLER else 100
    layer_us = KERNELS_A_LAYER * 201 + 500
    for step in range(STEPS):
        host = began = 1000 + step * (LAYERS * layer_us + 50)
        for layer in range(LAYERS):
            gpu = began + layer * layer_us + 10
            for kernel in range(KERNELS_A_LAYER + 1):
                last = kernel == KERNELS_A_LAYER
                duration = began + (layer + 1) * layer_us - gpu if last else kernel_us
                add("cuda_runtime", "cudaLaunchKernel", host, 5, len(events) + 1)
                add("kernel", "ncclDevKernel_AllReduce" if last else f"gemm{kernel % 5}", gpu, duration, len(events))
                host, gpu = host + 8, gpu + duration + 1
        add("cuda_runtime", "cudaDeviceSynchronize", host, gpu + 5 - host, len(events) + 1)
        add("user_annotation", f"ProfilerStep#{step}", began, gpu + 10 - began, 0)
    document = {"schemaVersion": 1, "distributedInfo": {"rank": rank}, "traceEvents": events}
    path.write_bytes(gzip.compress(json.dumps(document).encode(), compresslevel=1))


def main(product: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch) / f"rank{rank}.json.gz" for rank in range(1024)]
        for rank, file in enumerate(files):
            write_rank(file, rank)
        report = json.loads(subprocess.check_output([product, "analyze", scratch, "--format", "json"]))
        page = Path(scratch) / "page.html"
        commands: dict[str, Command] = {
            f"{count} ranks": [product, "analyze", *files[:count], "--html", page] for count in (8, 128, 1024)
        }
        few, some, many = median_costs(commands, 3)
    named = [late["rank"] for late in report["communication"]["stragglers"]]
    memory, time = many.peak_bytes / few.peak_bytes, many.wall_s / few.wall_s
    print(f"Stragglers among 1,024 ranks: {named} (planted: {STRAGGLER}).")
    print(f"They take {memory:.2f}x the memory of 8, {many.peak_bytes / 2**20:.0f} MiB (target: at most 3).")
    print(
        f"They take {time:.0f}x the time of 8 (target: at most 128), and {many.wall_s / some.wall_s:.1f}x that of 128."
    )
    return named == [STRAGGLER] and memory <= 3 and time <= 128


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(not main(Path(sys.argv[1]).resolve()))
