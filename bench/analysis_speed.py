#!/usr/bin/env python3
"""Times `dispatchprobe analyze` beside its peers and beside itself, and fails if a target is missed.

Every figure is a ratio of runs that alternate on one machine. Use a Release build.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import large_traces

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.wall_s:.3f} s ({self.cpu_s:.3f} s of CPU)"


def run_once(command: Command) -> Cost:
    # GNU time starts the command, as a child of ours would inherit Python's peak of memory.
    with tempfile.NamedTemporaryFile("r") as usage:
        timed: Command = ["time", "--format=%U %S %M", "--output", usage.name, *command]
        start = time.perf_counter()
        status = subprocess.run(timed, stdout=subprocess.DEVNULL, check=False).returncode
        wall_s = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{command[0]} failed with status {status}.")
        user_s, system_s, peak_kib = usage.read().split()
    return Cost(wall_s, float(user_s) + float(system_s), int(peak_kib) * 1024)


def median_costs(commands: dict[str, Command], runs: int) -> list[Cost]:
    """Runs the commands in turn, so that the machine's drift falls on all alike, and prints their medians."""
    rounds = [[run_once(command) for command in commands.values()] for _ in range(runs)]
    medians = [
        Cost(
            statistics.median(cost.wall_s for cost in costs),
            statistics.median(cost.cpu_s for cost in costs),
            max(cost.peak_bytes for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]
    for label, cost in zip(commands, medians, strict=True):
        print(f"  {label}: {cost}")
    return medians


def judge(figure: str, target: str, met: bool) -> bool:
    print(f"  {figure} (target: {target}): {'met' if met else 'MISSED'}", flush=True)
    return met


def corpus_file(name: str) -> Path:
    corpus = os.environ.get("DISPATCHPROBE_CORPUS")
    if not corpus:
        sys.exit(f"Set DISPATCHPROBE_CORPUS to the folder that holds {name}.")
    return Path(corpus) / name


def against_gzip(product: Path, _scratch: Path) -> bool:
    trace = corpus_file("public/v100-training.json.gz")
    print(f"{trace.name}, median of 10")
    ours, gzip = median_costs({"analyze": [product, "analyze", trace], "gzip -dc": ["gzip", "-dc", trace]}, runs=10)
    ratio = ours.wall_s / gzip.wall_s
    return judge(f"{ratio:.2f} times the time of gzip -dc", "at most 2", ratio <= 2)


def against_nsys(product: Path, scratch: Path) -> bool:
    nsys = shutil.which("nsys") or sys.exit("Put nsys on PATH.")
    export = scratch / "repeated.sqlite"
    events = large_traces.repeat_export(corpus_file("planted/launch-chain.sqlite.gz"), export, least_events=150_000)
    print(f"An Nsight Systems export of {events:,} events, median of 10")
    ours, theirs = median_costs(
        {"analyze": [product, "analyze", export], "nsys analyze": [nsys, "analyze", export]}, runs=10
    )
    ratio = theirs.wall_s / ours.wall_s
    return judge(f"{ratio:.1f} times the speed of nsys analyze", "at least 4", ratio >= 4)


def scaling(product: Path, scratch: Path, make: Callable[[Path, int], int]) -> bool:
    small, large = scratch / "small", scratch / "large"
    small_count, large_count = make(small, 1_000_000), make(large, 10_000_000)
    print(f"{small_count:,} and {large_count:,} records ({large.stat().st_size / 2**30:.1f} GiB), median of 3")
    one, ten = median_costs({"small": [product, "analyze", small], "large": [product, "analyze", large]}, runs=3)
    ratio = ten.wall_s / one.wall_s
    per_record = ten.peak_bytes / large_count
    linear = judge(f"{ratio:.1f} times the time", "at most 15", ratio <= 15)
    return judge(f"{per_record:.0f} bytes a record at the peak", "under 200", per_record < 200) and linear


def scaling_of_sqlite(product: Path, scratch: Path) -> bool:
    source = corpus_file("planted/readback.sqlite.gz")
    print("Nsight Systems: ", end="")
    return scaling(product, scratch, lambda path, count: large_traces.repeat_export(source, path, count))


def scaling_of_json(product: Path, scratch: Path) -> bool:
    print("Kineto: ", end="")
    return scaling(product, scratch, large_traces.write_kineto)


BENCHMARKS = {
    "gzip": against_gzip,
    "nsys": against_nsys,
    "scale-sqlite": scaling_of_sqlite,
    "scale-json": scaling_of_json,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("product", type=Path, help="the dispatchprobe executable")
    parser.add_argument("--only", choices=BENCHMARKS, action="append", help="may be repeated; the default is all")
    arguments = parser.parse_args()
    all_met = True
    for name in arguments.only or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            all_met &= BENCHMARKS[name](arguments.product.resolve(), Path(scratch))
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
