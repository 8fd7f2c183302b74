#!/usr/bin/env python3
"""Holds standby and `capture` to their targets on an idle GPU, in about a minute. It needs nvcc and PyTorch."""

import argparse
import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from watch_cost import MEBIBYTE, Process, misses, report, resident_bytes, running

HERE = Path(__file__).resolve().parent
CAPTURES = 20
CAPTURE_SECONDS = 0.5
Logged = tuple[Process, Path]


@contextmanager
def logged(log: Path, *command: object) -> Iterator[Logged]:
    with log.open("w") as output, running(*command, stdout=output) as process:
        yield process, log


def rows(log: Path) -> list[list[str]]:
    return [line.split() for line in log.read_text().split("\n")[:-1]]


def await_work(*programs: Logged) -> None:
    for process, log in programs:
        while len(rows(log)) < 50:
            if process.poll() is not None:
                sys.exit(f"{process.args!r} has ended.")
            time.sleep(0.1)
        process.send_signal(signal.SIGSTOP)


def ratio_in_turns(program: Logged, plain: Logged, turns: int) -> float:
    """Of their best tenths, since a host's speed wanders by a third. Both are stopped before and after."""
    times: dict[Path, list[int]] = {}
    for process, log in [program, plain] * turns:
        start = time.monotonic_ns()
        process.send_signal(signal.SIGCONT)
        time.sleep(0.2)
        process.send_signal(signal.SIGSTOP)
        times.setdefault(log, []).extend(int(row[1]) for row in rows(log) if int(row[0]) - int(row[1]) > start)
    best = [statistics.quantiles(times[log], n=10)[0] for _, log in (program, plain)]
    return best[0] / best[1]


def capture(tool: Path, process: Process, *options: object) -> tuple[Any, float]:
    """The report, and the seconds that it took beyond the capture's own."""
    start = time.monotonic()
    command = [tool, "capture", process.pid, "--duration", CAPTURE_SECONDS, "--format", "json", *options]
    text = subprocess.check_output([str(word) for word in command], timeout=40)
    return json.loads(text), time.monotonic() - start - CAPTURE_SECONDS


def ratio_of_processes(standby: list[str], command: list[object], log: Path) -> float:
    """A loop of empty launches keeps to one speed for the life of a process, so one pair says little."""
    best: tuple[list[float], list[float]] = ([], [])
    for _ in range(9):
        for times, prefix in zip(best, (standby, []), strict=True):
            with logged(log, *prefix, *command) as program:
                await_work(program)
                times.append(statistics.quantiles([int(row[1]) for row in rows(log)], n=10)[0])
    return statistics.median(best[0]) / statistics.median(best[1])


def compare_costs(tool: Path, name: str, program: Logged, plain: Logged, ratio: float | None = None) -> None:
    await_work(program, plain)
    ratio = ratio or ratio_in_turns(program, plain, 10)
    report(ratio <= 1.03, f"{name} in standby: {ratio:.3f} of its time alone (at most 1.03)")
    program[0].send_signal(signal.SIGCONT)
    first, late = capture(tool, program[0])
    report(first["totals"]["kernels"] > 0, f"the first capture: {first['totals']}, {late:.2f} s, {first['warnings']}")
    program[0].send_signal(signal.SIGSTOP)
    print(f"        {name} after a capture: {ratio_in_turns(program, plain, 8):.3f} of its time alone", flush=True)


def check_captures(tool: Path, server: Logged, answers: set[str], out: Path) -> None:
    process, log = server
    process.send_signal(signal.SIGCONT)
    reports, lates, memory = [], [], []
    for number in range(CAPTURES):
        if number == CAPTURES - 1:
            (out / "stall").touch()
        found, late = capture(tool, process, "-o", out / f"capture-{min(1, CAPTURES - 1 - number)}.dprobe")
        reports.append(found)
        lates.append(late)
        memory.append(resident_bytes(process) / MEBIBYTE)
    (out / "stall").unlink()
    totals = [found["totals"] for found in reports]
    whole = all(each["complete"] and each["kernels"] > 300 for each in totals)
    warnings = {warning for found in reports for warning in found["warnings"]}
    report(whole, f"{CAPTURES} captures are whole: {[each['kernels'] for each in totals]} kernels; {warnings}")
    report(max(lates) <= 2, f"each reports within {max(lates):.2f} s of its end (at most 2)")
    report(memory[-1] - memory[4] <= 2, f"resident MiB after each: {[round(each, 1) for each in memory]}")
    stalls = [
        any("# the stall" in (site["source"] or "") for each in found["findings"][:1] for site in each["sites"])
        for found in reports
    ]
    report(stalls == [False] * (CAPTURES - 1) + [True], "the planted stall is first, with its line, in the last alone")

    with running(tool, "capture", process.pid, "--duration", 30):
        time.sleep(1)
        second = subprocess.run([tool, "capture", str(process.pid)], capture_output=True, text=True, check=False)
        report(second.returncode == 2, f"a second capture at once: {second.stderr.strip()}")
    found, _ = capture(tool, process, "--stacks", "--counters")
    report(found["totals"]["complete"], f"after a killed capture, with stacks and counters: {found['warnings']}")
    served = {row[2] for row in rows(log)}
    report(served == answers and process.poll() is None, f"{len(rows(log))} answers are those of the server alone")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dispatchprobe", type=Path)
    parser.add_argument("--out", type=Path, help="keeps two of the recordings")
    options = parser.parse_args()
    tool = options.dispatchprobe.resolve()
    library = next(tool.parents[1].glob("*/**/libdispatchprobe_inject.so"))
    standby = ["env", f"CUDA_INJECTION64_PATH={library}", f"NVTX_INJECTION64_PATH={library}"]
    with tempfile.TemporaryDirectory() as folder:
        out = options.out or Path(folder)
        out.mkdir(exist_ok=True)
        serve = [sys.executable, HERE / "server.py", out / "stall"]
        with logged(out / "a", *standby, *serve) as server, logged(out / "b", *serve) as plain:
            subprocess.run(["nvcc", "-O2", "-arch=native", "-o", out / "load", HERE / "load.cu"], check=True)
            compare_costs(tool, "A PyTorch request", server, plain)
            check_captures(tool, server, {row[2] for row in rows(plain[1])}, out)
        launch: list[object] = [out / "load", "launches"]
        ratio = ratio_of_processes(standby, launch, out / "a")
        with logged(out / "a", *standby, *launch) as loop, logged(out / "b", *launch) as plain:
            compare_costs(tool, "A loop of empty launches", loop, plain, ratio)
    sys.exit(1 if misses else 0)


if __name__ == "__main__":
    main()
