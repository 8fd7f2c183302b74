#!/usr/bin/env python3
"""Measures what each strategy gains and where it loses, and writes docs/strategies.md with its plot.

Measuring needs a GPU, and plotting needs Matplotlib. Fails if a trial is not verified, a pattern's defaults take over
5 s, or a pattern's first finding is not the fault that it shows.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import strategies_page
from strategies_page import Results, Run

# Each workload's options, and the finding that its defaults are built to show. Uneven work has no code: a trace
# does not show what happens inside a kernel.
WORKLOADS: dict[str, str | None] = {
    "h2d-k-d2h": None,
    "h2d-k-h2d --copy-connections 1": "copy-queue-blocking",
    "h2d-k-d2h --memory pageable": "pageable-copy",
    "h2d-k-d2h --default-stream-work": "default-stream",
    "h2d-k-d2h --streams 1": "single-stream",
    "h2d-k-d2h --callback": "callback-stall",
    "kernel-chain": "launch-bound",
    "fork-join": "launch-bound",
    "changing-args": "graph-rebuild",
    "converge": "sync-stall",
    "small-copies": "small-copies",
    "small-copies --direction d2h": "small-copies",
    "small-copies --direction d2d": "small-copies",
    "tiles-3d": "small-copies",
    "tree": "sync-stall",
    "uneven": None,
    "occupancy": "low-occupancy",
    "copy-contention": "copy-contention",
    "many-streams": "stream-aliasing",
    "alloc-loop": "alloc-stall",
    "readback": "sync-stall",
    "host-stall": "host-stall",
}

SWEEPS = [
    "kernel-chain --count 200 --kernel-time 1us,2us,5us,10us,20us,50us --strategy graph,pdl,graph-pdl,fuse,tail-launch",
    "small-copies --count 256 --bytes 256,1KiB,4KiB,16KiB,64KiB,256KiB --strategy coalesce,gather,batch-copy,graph",
]


def run(product: Path, options: str, *more: str | Path) -> Run:
    start = time.perf_counter()
    output = subprocess.check_output([product, "run", "--pattern", *options.split(), "--format", "json", *more])
    return {"seconds": time.perf_counter() - start, "report": json.loads(output)}


def measure(product: Path, recordings: Path | None) -> Results:
    def keep(options: str) -> list[str | Path]:
        return ["-o", recordings / (options.replace(" --", "_").replace(" ", "-") + ".dprobe")] if recordings else []

    return {
        "workloads": {options: run(product, options, *keep(options)) for options in WORKLOADS},
        "sweeps": {options: run(product, options) for options in SWEEPS},
    }


def missed_targets(results: Results) -> list[str]:
    missed = []
    for options, outcome in results["workloads"].items():
        codes = [finding["code"] for finding in outcome["report"]["findings"]]
        if WORKLOADS[options] and codes[:1] != [WORKLOADS[options]]:
            missed.append(f"{options}: the findings are {codes}, where {WORKLOADS[options]} should come first")
        if outcome["seconds"] > 5:
            missed.append(f"{options}: took {outcome['seconds']:.1f} s")
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("product", type=Path, nargs="?", help="the dispatchprobe executable")
    source.add_argument("--load", type=Path, help="write the page from measurements that --save kept")
    parser.add_argument("--save", type=Path, help="keep the measurements in this file, and write no page")
    parser.add_argument("--recordings", type=Path, help="keep each workload's recording in this folder")
    parser.add_argument("--docs", type=Path, default=Path(__file__).parent.parent / "docs")
    arguments = parser.parse_args()

    results: Results
    if arguments.load:
        results = json.loads(arguments.load.read_text())
    else:
        results = measure(arguments.product.resolve(), arguments.recordings)
    if arguments.save:
        arguments.save.write_text(json.dumps(results))
    else:
        strategies_page.write(results, arguments.docs)
    missed = missed_targets(results)
    print("\n".join(missed) or "Every target is met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
