"""What the scripts of this folder share. Each run's output is kept in WORK_DIR and not made again, so a folder that
was filled on a GPU can be judged on any machine."""

import csv
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Command = Sequence[str | Path]

NCU_METRICS = {
    "achieved_occupancy": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "dram_throughput": "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
    "memory": "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
    "arithmetic": "sm__throughput.avg.pct_of_peak_sustained_elapsed",
}


def share_in(percentage: str) -> float:
    return float("nan") if percentage in ("", "n/a") else float(percentage) / 100


class Workbench:
    def __init__(self, usage: str | None) -> None:
        if len(sys.argv) < 3:
            sys.exit(usage)
        self.tool = Path(sys.argv[1]).resolve()
        self.folder = Path(sys.argv[2]).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.misses: list[str] = []

    def run(self, name: str, command: Command, limit: float = 600) -> tuple[str, float]:
        """The command's output and its seconds. One that is stopped at the limit gives what it had printed."""
        output, clock = self.folder / f"{name}.out", self.folder / f"{name}.seconds"
        if not clock.exists():
            began = time.monotonic()
            with output.open("w") as out, (self.folder / f"{name}.err").open("w") as errors:
                limited: Command = ["timeout", "-k1", str(limit), *command]
                status = subprocess.run(limited, stdout=out, stderr=errors, check=False).returncode
            if status not in (0, 124, 137):
                sys.exit(f"{name} ended with {status}: see {name}.err in {self.folder}")
            clock.write_text(str(time.monotonic() - began))
        return output.read_text(), float(clock.read_text())

    def build(self, name: str) -> Path:
        program = self.folder / name
        self.run(f"build-{name}", ["nvcc", "-std=c++20", "-O2", "-g", "-arch=native", HERE / f"{name}.cu", "-lcuda",
                                   "-o", program])  # fmt: skip
        return program

    def trace(self, name: str, options: Command, program: Command) -> tuple[str, float]:
        recording = self.folder / f"{name}.dprobe"
        return self.run(name, [self.tool, "trace", "--calibration", "none", "-o", recording, *options, "--", *program])

    def report(self, name: str) -> Any:
        command: Command = [self.tool, "analyze", self.folder / f"{name}.dprobe", "--format", "json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    def ncu(self, name: str, options: Command, program: Command, limit: float = 600) -> tuple[list[Any], float]:
        """A row for each launch. Clocks and caches are left as the program has them, as they are under `trace`."""
        settings = ["--clock-control", "none", "--cache-control", "none", "--csv", "--page", "raw"]
        sections = ["--section", "SpeedOfLight", "--section", "Occupancy", "--metrics", ",".join(NCU_METRICS.values())]
        output, seconds = self.run(name, ["ncu", *settings, *sections, *options, *program], limit)
        rows = list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))[1:]  # less the units
        return [
            {"name": row["Kernel Name"]} | {ours: share_in(row[theirs]) for ours, theirs in NCU_METRICS.items()}
            for row in rows
        ], seconds

    def expect(self, holds: bool, what: str) -> None:
        if not holds:
            self.misses.append(what)

    def finish(self) -> None:
        for miss in self.misses:
            print("MISSED:", miss)
        sys.exit(1 if self.misses else 0)
