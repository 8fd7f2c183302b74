#!/usr/bin/env python3
"""Holds --try against known answers on a GPU, and keeps every recording, report and twin. Exits 1 on a miss.

planted   each faulty file's twin, under its fix, against the real fixed program's time on an H100
healthy   files with no fault get no problem
long      the time that --try adds to an iteration of nearly 100 ms
train, generate   the PyTorch examples: trace --try, against the real fix with no tracer
diff      traces those examples fixed, and compares the two recordings
exported  runs a planted file's exported twin as a workload
runs      a folder of any recordings. For those of 'run', it prints the twin's trials beside the measured ones
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples" / "pytorch"
PARTS = ["planted", "healthy", "long", "train", "generate", "diff", "exported", "runs"]
TOLERANCE = 0.15
MOST_ADDED_SECONDS = 5
LONGEST_TIMELY_NS = 105e6  # 100 ms, and the tracer's share

ONE_QUEUE = {"CUDA_DEVICE_MAX_COPY_CONNECTIONS": "1"}
# A file, its fix, and the microseconds of a pass once fixed.
PLANTED = [
    ("launch-chain", "graph", 942),
    ("gpt2-eager", "graph", 718),
    ("one-copy-queue", "rotate", 4518),
    ("six-streams-pageable", "pin", 4195),
    ("readback", "defer-sync", 22386),
]
HEALTHY = ["one-copy-queue-rotated", "six-streams", "readback-fixed"]
# An example, its fix, and whether that leaves the kernels as they were.
FIXES = {"train": ("pin", True), "generate": ("graph", False)}

LONG_WORKLOAD = """
[buffers]
batch = { memory = "pageable", size = "64MiB" }
input = { size = "64MiB" }
loss = { size = 4 }
result = { memory = "pinned", size = 4 }
[[step]]
do = "repeat"
times = 1
steps = [
  { do = "host", time = "20ms" },
  { do = "copy", from = "batch", to = "input" },
  { do = "repeat", times = 4000, steps = [{ do = "kernel", time = "14us", grid = 128, block = 256, writes = "loss" }] },
  { do = "copy", from = "loss", to = "result" },
  { do = "sync" },
]
"""

Report = dict[str, Any]


def name_of(file: Path) -> str:
    return file.name.split(".")[0]


def pass_ns(report: Report, strategy: str) -> float | None:
    times = [trial["pass_ns"] for trial in report["trials"] if trial["strategy"] == strategy and "pass_ns" in trial]
    return min(times, default=None)


def describe(report: Report) -> str:
    twin = report["twin"]
    if not twin["used"]:
        return f"twin not used: {twin['why_unused']}"
    trials = (f"{trial['strategy']} {trial.get('pass_ns', 0) / 1e3:.0f}" for trial in report["trials"])
    return f"twin {twin['error']:+.1%} of {twin['recorded_ns'] / 1e3:.0f} us; {', '.join(trials)}"


class Bench:
    def __init__(self, product: Path, planted: Path, output: Path) -> None:
        self.product = product
        self.planted = planted
        self.output = output
        self.misses = 0

    def expect(self, holds: bool, line: str) -> None:
        print(f"{'ok  ' if holds else 'MISS'} {line}", flush=True)
        self.misses += not holds

    def expect_near(self, name: str, twin_ns: float | None, real_ns: float) -> None:
        error = twin_ns / real_ns - 1 if twin_ns else 1
        line = f"{name}: twin {(twin_ns or 0) / 1e3:.0f} us, real {real_ns / 1e3:.0f} us, {error:+.1%}"
        self.expect(abs(error) <= TOLERANCE, line)

    def run(self, kept_as: str, *command: str | Path, settings: dict[str, str] | None = None) -> float:
        """Returns the seconds that it took."""
        start = time.perf_counter()
        with (self.output / kept_as).open("w") as output, (self.output / "errors.log").open("a") as errors:
            status = subprocess.call(command, stdout=output, stderr=errors, env=os.environ | (settings or {}))
        if status != 0:
            self.expect(False, f"{kept_as}: exit status {status}; see errors.log")
        return time.perf_counter() - start

    def read(self, name: str) -> Report:
        file = self.output / name
        text = file.read_text() if file.exists() else ""
        failed = {"twin": {"used": False, "why_unused": "no report"}, "trials": [], "findings": []}
        report: Report = json.loads(text) if text else failed
        return report

    def try_file(self, file: Path, settings: dict[str, str] | None = None) -> Report:
        name = name_of(file)
        plain = self.run(f"{name}.predicted.json", self.product, "analyze", file, "--format", "json")
        tried = self.run(f"{name}.json", self.product, "analyze", file, "--try", "--format", "json", settings=settings)
        self.run(f"{name}.toml", self.product, "export", file, "--to", "workload")
        report = self.read(f"{name}.json")
        in_time = tried - plain <= MOST_ADDED_SECONDS or (report["twin"].get("recorded_ns") or 0) > LONGEST_TIMELY_NS
        self.expect(in_time, f"{name}: --try added {tried - plain:.1f} s; {describe(report)}")
        return report

    def try_planted(self, name: str) -> Report:
        return self.try_file(next(self.planted.glob(f"{name}.*")), ONE_QUEUE if "one-copy-queue" in name else None)

    def check_planted(self) -> None:
        for name, fix, fixed_us in PLANTED:
            report = self.try_planted(name)
            self.expect_near(f"{name} with {fix}", pass_ns(report, fix), 1e3 * fixed_us)
            first = [(finding["strategy"], finding["basis"], finding["level"]) for finding in report["findings"][:1]]
            self.expect(first == [(fix, "twin", "problem")], f"{name}: first finding {first}")

    def check_healthy(self) -> None:
        for name in HEALTHY:
            report = self.try_planted(name)
            problems = [finding["code"] for finding in report["findings"] if finding["level"] == "problem"]
            self.expect(report["twin"]["used"] and not problems, f"{name}: problems {problems}")

    def check_long(self) -> None:
        workload, recording = self.output / "long-source.toml", self.output / "long.dprobe"
        workload.write_text(LONG_WORKLOAD)
        self.run("long.txt", self.product, "run", "--workload", workload, "--strategy", "none", "-o", recording)
        self.expect(self.try_file(recording)["twin"]["used"], "long: the twin was used")

    def trace(self, name: str, example: str, *options: str, fixed: bool) -> Path:
        recording = self.output / f"{name}.dprobe"
        program = [sys.executable, str(EXAMPLES / f"{example}.py"), *(["--fixed"] if fixed else [])]
        self.run(f"{name}.log", self.product, "trace", "-o", recording, *options, "--", *program)
        return recording

    def check_examples(self, names: list[str]) -> None:
        programs = [EXAMPLES / f"{name}.py" for name in names]
        self.run("real.log", sys.executable, Path(__file__).with_name("real_times.py"), self.output, *programs)
        for name in names:
            recording = self.trace(name, name, "--try", "--report", str(self.output / f"{name}.txt"), fixed=False)
            report, real = self.try_file(recording), self.read(f"{name}.real.json")
            self.expect("With the fix:" in (self.output / f"{name}.txt").read_text(), f"{name}: trace used its twin")
            fix, keeps_kernels = FIXES[name]
            print(f"     {name}: with no tracer, {real}")
            if keeps_kernels and "after_ns" in real:
                self.expect_near(f"{name} with {fix}", pass_ns(report, fix), real["after_ns"])
            first = [(finding["strategy"], finding["basis"]) for finding in report["findings"][:1]]
            self.expect(first == [(fix, "twin")], f"{name}: first finding {first}")

    def check_diffs(self, names: list[str]) -> None:
        for name in names:
            fixed = self.trace(f"{name}-fixed", name, "--report", str(self.output / f"{name}-fixed.txt"), fixed=True)
            self.run(f"{name}.diff.txt", self.product, "diff", self.output / f"{name}.dprobe", fixed)

    def check_exported(self) -> None:
        name, fix, fixed_us = PLANTED[1]
        twin = self.output / "exported.toml"
        self.run(twin.name, self.product, "export", next(self.planted.glob(f"{name}.*")), "--to", "workload")
        self.run("exported.json", self.product, "run", "--workload", twin, "--format", "json")
        self.expect_near(f"{name}, exported, with {fix}", pass_ns(self.read("exported.json"), fix), 1e3 * fixed_us)

    def compare_runs(self, folder: Path) -> None:
        for file in sorted(folder.iterdir()):
            tried, measured = self.try_file(file), self.read(f"{name_of(file)}.predicted.json")
            for strategy in dict.fromkeys(trial["strategy"] for trial in measured["trials"]):
                twin_ns, real_ns = pass_ns(tried, strategy), pass_ns(measured, strategy)
                if tried["twin"]["used"] and twin_ns and real_ns:
                    print(f"       {strategy}: {twin_ns / real_ns - 1:+.0%} of the measured {real_ns / 1e3:.0f} us")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("product", type=Path, help="the dispatchprobe binary")
    parser.add_argument("planted", type=Path, help="the folder of planted recordings")
    parser.add_argument("output", type=Path)
    parser.add_argument("parts", nargs="*", help="all by default")
    parser.add_argument("--runs", type=Path, default=ROOT / "tests/fixtures/runs", help="the folder for 'runs'")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    arguments.output.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.product.resolve(), arguments.planted, arguments.output)
    examples = [name for name in FIXES if name in parts]
    for part, check in (("planted", bench.check_planted), ("healthy", bench.check_healthy), ("long", bench.check_long)):
        if part in parts:
            check()
    if examples:
        bench.check_examples(examples)
    if "diff" in parts:
        bench.check_diffs(examples)
    if "exported" in parts:
        bench.check_exported()
    if "runs" in parts:
        bench.compare_runs(arguments.runs)
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
