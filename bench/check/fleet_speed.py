#!/usr/bin/env python3
"""Plants 5 outliers among 10,000 results, and fails unless `fleet` names just those within a second.

The results are copies of a sample, with each figure scattered as between healthy nodes. Use a Release build.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NODES = 10_000
SCATTER = 0.05  # the standard deviation of a figure's logarithm
PLANTED = {
    ("node17", "launch-cost"): 2.0,
    ("node2048", "upload-bandwidth"): 0.5,
    ("node4999", "concurrent-streams"): 0.25,
    ("node7001", "graph-replay"): 1.8,
    ("node9999", "clocks"): 0.6,
}


def write_fleet(sample: Path, folder: Path) -> None:
    generator = random.Random(1)
    result = json.loads(sample.read_text(encoding="utf-8"))
    measured = [(probe, probe["value"]) for probe in result["probes"] if probe["value"] is not None]
    for number in range(NODES):
        node = result["node"] = f"node{number}"
        # Every third node is of a slower kind, which must be judged among its own.
        slow_host = number % 3 == 0
        result["machine"]["cpu"] = "Slow CPU" if slow_host else "Fast CPU"
        for probe, usual in measured:
            kind = 2.5 if slow_host and probe["unit"] == "ns" else 1
            probe["value"] = usual * kind * generator.lognormvariate(0, SCATTER) * PLANTED.get((node, probe["name"]), 1)
        (folder / f"{node}.json").write_text(json.dumps(result, indent=2), encoding="utf-8")


def timed(command: list[str | Path]) -> tuple[float, bytes]:
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=False).stdout
    return time.perf_counter() - start, output


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dispatchprobe", type=Path)
    parser.add_argument("sample", type=Path, help="a result of check, with a figure for each planted probe")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_fleet(arguments.sample, folder)
        fleet_times, read_times = [], []
        for _ in range(5):
            seconds, output = timed([arguments.dispatchprobe, "fleet", folder, "--format", "json"])
            fleet_times.append(seconds)
            read_times.append(timed(["grep", "-rc", "node", folder])[0])
    found = {(outlier["node"], outlier["probe"]) for outlier in json.loads(output)["outliers"]}
    seconds = statistics.median(fleet_times)
    print(f"found {len(found & PLANTED.keys())} of {len(PLANTED)} planted, and {len(found - PLANTED.keys())} others")
    print(f"{seconds:.2f} s, median of 5: {seconds / statistics.median(read_times):.1f} times grep over the same files")
    return 0 if found == PLANTED.keys() and seconds <= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
