#!/usr/bin/env python3
"""Achieved occupancy, DRAM throughput and the limit of each kernel, by `trace --counters` and by Nsight Compute.

Usage: against_ncu.py DISPATCHPROBE WORK_DIR
It needs a free GPU, nvcc, ncu, PyTorch and Triton. It exits with 1 on a miss.
"""

import sys
from typing import Any

from workbench import HERE, Command, Workbench

MOST_POINTS_APART = 0.05
# A report has ten top kernels.
HEALTHY = ["streaming", "strided", "cached", "bank_conflicts", "single_precision", "double_precision", "exponentials"]
FAULTY = [
    "divergent",
    "much_shared_memory",
    "many_registers",
    "spills",
    "one_slow_warp",
    "few_slow_blocks",
    "few_blocks",
]
OF_PYTHON = ["gemm", "softmax", "spilling_softmax"]
GEMM_NAMES = "gemm|nvjet|cutlass"


def limits_by_ncu(row: Any) -> set[str]:
    """As its own rule has it: latency if neither reaches 60%, and either if they are within 10 points."""
    busiest = max(row["memory"], row["arithmetic"])
    return {"latency"} if busiest < 0.6 else {limit for limit in ("memory", "arithmetic") if row[limit] > busiest - 0.1}


def percent(share: float | None) -> str:
    return "unknown" if share is None else f"{100 * share:.1f}"


def measure(bench: Workbench, group: str, program: Command, names: list[str]) -> list[Any]:
    bench.trace(group, ["--counters"], [*program, "40", *names])
    chosen = ["-k", f"regex:{'|'.join(names)}|{GEMM_NAMES}"]
    return bench.ncu(f"{group}-ncu", chosen, [*program, "1", *names])[0]


def compare(bench: Workbench, group: str, names: list[str], rows: list[Any]) -> None:
    report = bench.report(group)
    for warning in report["warnings"]:
        print("warning:", warning)
    bench.expect(len(rows) == len(names), f"ncu gave {len(rows)} of the {group} kernels")
    for name, row in zip(names, rows, strict=False):
        ours = next(kernel for kernel in report["top_kernels"] if row["name"].startswith(kernel["name"].rstrip("…")))
        cells = [name, f"{ours['total_ns'] / ours['count'] / 1000:.0f}", percent(ours["occupancy"])]
        for figure in ("achieved_occupancy", "dram_throughput"):
            cells += [percent(ours[figure]), percent(row[figure])]
            agrees = ours[figure] is not None and abs(ours[figure] - row[figure]) <= MOST_POINTS_APART
            bench.expect(agrees, f"{name}: {figure}")
        bench.expect(ours["limit"] in limits_by_ncu(row), f"{name}: limit")
        print("|", " | ".join([*cells, str(ours["limit"]), " or ".join(sorted(limits_by_ncu(row)))]), "|")
    for finding in report["findings"]:
        if finding["area"] == "occupancy":
            kernel = finding["evidence"]["kernel"]
            bench.expect(not any(part in kernel for part in GEMM_NAMES.split("|")), f"{finding['code']} on the GEMM")


def main() -> None:
    bench = Workbench(__doc__)
    native = bench.build("kernels")
    groups: dict[str, tuple[Command, list[str]]] = {
        "healthy": ([native], HEALTHY),
        "faulty": ([native], FAULTY),
        "python": ([sys.executable, HERE / "kernels.py"], OF_PYTHON),
    }
    rows = {group: measure(bench, group, *groups[group]) for group in groups}
    print("| Kernel | µs | Theoretical | Achieved | by ncu | DRAM | by ncu | Limit | by ncu |\n|" + "---|" * 9)
    for group, (_, names) in groups.items():
        compare(bench, group, names, rows[group])
    bench.finish()


if __name__ == "__main__":
    main()
