#!/usr/bin/env python3
"""Times the main job beside `nsys profile`, and checks that the blocked queue's verdict holds still. Needs a GPU.

Nsight Systems only records bare_streams.cu, a plain CUDA program of the same shape. Fails if a target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from analysis_speed import median_costs


def beats_nsys(product: Path, nsys: str, runs: int) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        bare = Path(scratch) / "bare_streams"
        subprocess.run(
            ["nvcc", "-O2", "-arch=native", Path(__file__).with_name("bare_streams.cu"), "-o", bare], check=True
        )
        ours, theirs = median_costs(
            {
                "dispatchprobe run": [product, "run", "--pattern", "h2d-k-d2h", "--streams", "6"],
                "nsys profile": [nsys, "profile", "--force-overwrite=true", "-o", Path(scratch) / "bare", bare],
            },
            runs,
        )
    ratio = ours.wall_s / theirs.wall_s
    print(f"The main job takes {ratio:.2f} of the time of nsys profile (target: at most 0.5).")
    return ratio <= 0.5


def holds_still(product: Path) -> bool:
    options = ["--pattern", "h2d-k-h2d", "--streams", "6", "--copy-connections", "1", "--format", "json"]
    reports = [json.loads(subprocess.check_output([product, "run", *options])) for _ in range(10)]
    codes = {report["findings"][0]["code"] for report in reports}
    best = [report["trials"][1]["speedup"] for report in reports]
    spread = (max(best) - min(best)) / statistics.median(best)
    print(
        f"Ten runs of the blocked queue on the {reports[0]['machine']['gpus'][0]['name']}: first finding {sorted(codes)},"
    )
    print(
        f"best speed-up {min(best):.2f} to {max(best):.2f}, a spread of {spread:.1%} (target: one finding, within 10%)."
    )
    return len(codes) == 1 and spread <= 0.1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("product", type=Path, help="the dispatchprobe executable")
    parser.add_argument("--nsys", default="nsys", help="the nsys executable")
    parser.add_argument("--runs", type=int, default=5, help="alternating runs of each")
    arguments = parser.parse_args()
    product = arguments.product.resolve()
    met = [beats_nsys(product, arguments.nsys, arguments.runs), holds_still(product)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
