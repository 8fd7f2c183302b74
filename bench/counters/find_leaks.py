#!/usr/bin/env python3
"""Whether `trace --memory` finds each kind of leak, with its line and its growth, and lets a cache be.

Usage: find_leaks.py DISPATCHPROBE WORK_DIR
It needs a GPU, nvcc, heaptrack and PyTorch. It exits with 1 on a miss.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from workbench import HERE, Command, Workbench

MIB = 2**20
NATIVE, PYTORCH = HERE / "leaks.cu", HERE / "leak_in_pytorch.py"
# Each way's kind of memory, and the bytes that a step loses.
LEAKS = {
    "device": ("device", 4 * MIB),
    "pinned": ("pinned", 4 * MIB),
    "managed": ("managed", 4 * MIB),
    "pool": ("device", 4 * MIB),
    "mapped": ("device", 4 * MIB),
    "heap": ("host", 4 * MIB),
    "pytorch": ("device", 64 * MIB),
    "warm-up": ("", 0),
}


def leaking_line(source: Path, way: str) -> int:
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith((f"// {way}", f"# {way}")))


def main() -> None:
    bench = Workbench(__doc__)
    native = bench.build("leaks")

    def record(way: str) -> None:
        program: Command = [sys.executable, PYTORCH] if way == "pytorch" else [native, way]
        bench.trace(f"leak-{way}", ["--memory", "all" if LEAKS[way][0] == "host" else "device"], program)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(record, reversed(LEAKS)))
    print("| Leak | Kind | MiB a step | Found | Line |\n|" + "---|" * 5)
    for way, (kind, lost) in LEAKS.items():
        findings = [one for one in bench.report(f"leak-{way}")["findings"] if one["code"] == "memory-growth"]
        bench.expect(bool(findings) == (lost > 0), f"{way}: {len(findings)} findings")
        if not findings or not lost:
            continue
        evidence, sites = findings[0]["evidence"], findings[0]["sites"]
        place = f"{Path(sites[0]['file'] or '').name}:{sites[0]['line']}" if sites else "none"
        print(f"| {way} | {evidence['kind']} | {lost / MIB:.2f} | {evidence['growth_bytes'] / MIB:.2f} | {place} |")
        source = PYTORCH if way == "pytorch" else NATIVE
        bench.expect(evidence["kind"] == kind and abs(evidence["growth_bytes"] / lost - 1) <= 0.1, f"{way}: growth")
        bench.expect(place == f"{source.name}:{leaking_line(source, way)}", f"{way}: line")
    bench.finish()


if __name__ == "__main__":
    main()
