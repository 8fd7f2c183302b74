#!/usr/bin/env python3
"""Holds `watch` to its targets on an idle GPU 0, in under a minute. It needs nvcc and nvidia-smi."""

import argparse
import json
import os
import pty
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

Process = subprocess.Popen[bytes]
MEBIBYTE = 2**20
COST_SECONDS = 12
TURNS = 40
TURN_SECONDS = 0.25
# Each field, nvidia-smi's name and unit for it, and how far two looks at a steady GPU may differ.
COMPARED = [
    ("utilization", "utilization.gpu", 0.01, 0.03),
    ("memory_used_bytes", "memory.used", MEBIBYTE, 2 * MEBIBYTE),
    ("memory_total_bytes", "memory.total", MEBIBYTE, MEBIBYTE),
    ("sm_clock_mhz", "clocks.sm", 1, 45),
    ("memory_clock_mhz", "clocks.mem", 1, 1),
    ("power_watts", "power.draw", 1, 15),
    ("power_limit_watts", "enforced.power.limit", 1, 1),
]
misses: list[str] = []


def report(met: bool, what: str) -> None:
    print(f"{'met   ' if met else 'MISSED'}  {what}", flush=True)
    if not met:
        misses.append(what)


@contextmanager
def running(*command: object, **streams: Any) -> Iterator[Process]:
    environment = os.environ | {"TERM": "xterm", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    streams.setdefault("stdout", subprocess.DEVNULL)
    with subprocess.Popen([str(word) for word in command], env=environment, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def loaded(program: Path, kind: str) -> Iterator[tuple[Process, Path]]:
    passes = program.with_name(kind)
    with passes.open("w") as output, running(program, kind, stdout=output) as process:
        while passes.stat().st_size == 0:
            if process.poll() is not None:
                sys.exit("The load does not run on this GPU.")
            time.sleep(0.05)
        yield process, passes


def terminal() -> int:
    """One whose output is read and dropped."""
    ours, theirs = pty.openpty()

    def drain() -> None:
        with suppress(OSError):
            while os.read(ours, 65536):
                pass

    threading.Thread(target=drain, daemon=True).start()
    return theirs


def cpu_seconds(process: Process) -> float:
    return time.clock_gettime(~process.pid << 3 | 2)  # the clock that clock_getcpuclockid gives


def resident_bytes(process: Process) -> int:
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def nvidia_smi(query: str) -> list[list[str]]:
    text = subprocess.check_output(["nvidia-smi", "-i", "0", query, "--format=csv,noheader,nounits"], text=True)
    return [line.split(", ") for line in text.splitlines()]


def check_cost_and_figures(tool: Path, program: Path) -> None:
    kept = program.with_name("samples.jsonl")
    with loaded(program, "full") as (load, _), ExitStack() as stack:
        screen = terminal()
        watchers = {
            "watch, on a screen and with -o": running(tool, "watch", "-o", kept, stdin=screen, stdout=screen),
            "watch, as lines": running(tool, "watch"),
            "nvidia-smi dmon": running("nvidia-smi", "dmon"),
        }
        processes = {name: stack.enter_context(watcher) for name, watcher in watchers.items()}
        fast = stack.enter_context(running(tool, "watch", "--interval", "100ms", "--format", "json"))
        time.sleep(3)
        before = {name: cpu_seconds(process) for name, process in processes.items()}
        memory = resident_bytes(fast)
        time.sleep(COST_SECONDS)
        for name, process in processes.items():
            share = (cpu_seconds(process) - before[name]) / COST_SECONDS
            if name.startswith("watch"):
                report(share <= 0.01 and process.poll() is None, f"{name}: {share:.2%} of a core (at most 1%)")
            else:
                print(f"        {name}: {share:.2%} of a core")
        growth = resident_bytes(fast) - memory
        report(
            growth <= MEBIBYTE / 4 and fast.poll() is None,
            f"memory: {memory / MEBIBYTE:.1f} MiB, and {growth / 1024:+.0f} KiB after {COST_SECONDS} s at 100ms",
        )
        sample = json.loads(kept.read_text().split("\n")[-2])
        compare(sample, load.pid)


def compare(sample: Any, pid: int) -> None:
    gpu = sample["gpus"][0]
    answers = nvidia_smi("--query-gpu=" + ",".join(name for _, name, _, _ in COMPARED))[0]
    for (field, _, unit, tolerance), answer in zip(COMPARED, answers):
        theirs = None if answer.startswith("[") else float(answer) * unit
        agree = gpu[field] is theirs if theirs is None or gpu[field] is None else abs(gpu[field] - theirs) <= tolerance
        report(agree, f"{field}: {gpu[field]}; nvidia-smi: {theirs}")
    ours = sum(each["gpu_memory_bytes"] or 0 for each in sample["processes"] if 0 in each["gpus"]) / MEBIBYTE
    listed = sum(int(row[0]) for row in nvidia_smi("--query-compute-apps=used_memory") if row[0].isdigit())
    report(abs(ours - listed) <= 2, f"processes' GPU memory: {ours:.0f} MiB; nvidia-smi: {listed} MiB")
    found = [each for each in sample["processes"] if each["pid"] == pid and each["cpu_cores"] is not None]
    report(bool(found), f"the load is pid {pid}; watch has {json.dumps(sample['processes'])}")
    print(f"        {gpu['name']}: {gpu['reading']['text']}", *sample["notes"], sep="\n        ")


def check_slowing(tool: Path, program: Path) -> None:
    """A host's speed drifts by more than 1%, so one watcher is stopped and continued in short turns.

    It samples in each of its turns, which is more often than by default. The slowing is scaled to one a second.
    """
    turns = []
    kept = program.with_name("turns.jsonl")
    kept.touch()
    with loaded(program, "launches") as (_, passes):
        with running(tool, "watch", "--interval", f"{TURN_SECONDS}s", "-o", kept) as watcher:
            time.sleep(1.5)
            samples = -kept.read_text().count("\n")
            for turn in range(2 * TURNS + 1):
                watcher.send_signal(signal.SIGCONT if turn % 2 else signal.SIGSTOP)
                start = time.monotonic_ns()
                time.sleep(TURN_SECONDS)
                turns.append((start, time.monotonic_ns()))
            samples += kept.read_text().count("\n")
            alive = watcher.poll() is None
        rows = [[int(word) for word in line.split()] for line in passes.read_text().split("\n")[:-1]]
    means = [statistics.mean(took for end, took in rows if start < end <= stop) for start, stop in turns]
    ratios = [2 * means[turn] / (means[turn - 1] + means[turn + 1]) - 1 for turn in range(1, len(means), 2)]
    scale = TURNS * TURN_SECONDS / max(samples, 1)
    slowing, error = statistics.mean(ratios) * scale, 2 * statistics.stdev(ratios) * scale / len(ratios) ** 0.5
    report(
        slowing < 0.01 and alive and samples >= TURNS / 2,
        f"a launch-bound program slows by {slowing:+.2%} ± {error:.2%} (under 1%), "
        f"from {samples} samples; a pass takes {statistics.median(means) / 1000:.0f} µs",
    )


def check_counters(tool: Path, program: Path) -> None:
    for kind, code in (("full", "busy-occupied"), ("one-warp", "low-occupancy")):
        with loaded(program, kind):
            command = [str(tool), "watch", "--counters", "--duration", "2s", "--format", "json"]
            sample = json.loads(subprocess.check_output(command).splitlines()[-1])
        reading = sample["gpus"][0]["reading"]
        report(reading["code"] == code, f"with --counters, {kind}: {reading['text']} {sample['notes']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dispatchprobe", type=Path)
    tool = parser.parse_args().dispatchprobe.resolve()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "load")
        subprocess.run(["nvcc", "-O2", "-arch=native", "-o", program, Path(__file__).with_name("load.cu")], check=True)
        check_cost_and_figures(tool, program)
        check_slowing(tool, program)
        check_counters(tool, program)
    sys.exit(1 if misses else 0)


if __name__ == "__main__":
    main()
