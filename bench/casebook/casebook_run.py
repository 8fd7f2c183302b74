#!/usr/bin/env python3
"""Records the casebook's programs on a GPU, and scores dispatchprobe's reports against their labels.

With no subcommand it does both. See README.md beside this file.
"""

import argparse
import fcntl
import json
import math
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomllib

HERE = Path(__file__).resolve().parent
FAULT_MARK = re.compile(r"(#|//) the fault$")
LEAST_GAIN = 1.3
GAIN_TOLERANCE = 0.15
PERCENTILE_TOLERANCE = 0.10
START_LIMIT_S = 120
STEP_TOLERANCE = 0.25
MARKS = ("cause", "problem", "advice", "line", "gain", "percentiles", "step")

Json = dict[str, Any]


@dataclass(frozen=True)
class Case:
    source: Path
    libraries: list[str]
    healthy: bool
    fault: str
    fix: str
    causes: list[str]
    remedies: list[str]
    same_kernels: bool
    judged_by: str

    @property
    def name(self) -> str:
        return self.source.stem

    @property
    def label(self) -> str:
        return f"{self.source.parent.name}/{self.name}"

    def marked_lines(self) -> set[int]:
        return {
            number for number, line in enumerate(self.source.read_text().splitlines(), 1) if FAULT_MARK.search(line)
        }


def load_cases(rounds: Sequence[str], only: str | None) -> list[Case]:
    cases = []
    for name in rounds or sorted(labels.parent.name for labels in HERE.glob("*/cases.toml")):
        folder = HERE / name if (HERE / name).is_dir() else Path(name).resolve()
        if not (folder / "cases.toml").is_file():
            sys.exit(f"'{name}' is not a round: it has no cases.toml.")
        for labels in tomllib.loads((folder / "cases.toml").read_text())["case"]:
            case = Case(source=folder / labels.pop("file"), **labels)
            if case.healthy == bool(case.marked_lines()):
                sys.exit(f"{case.label}: faulty programs, and only those, mark a line with 'the fault'.")
            cases.append(case)
    names = {case.name for case in cases}
    if len(names) < len(cases):
        sys.exit("Two programs have the same name.")
    wanted = set(only.split(",")) if only else names
    if wanted - names:
        sys.exit(f"These rounds have no program named {', '.join(sorted(wanted - names))}.")
    return [case for case in cases if case.name in wanted]


def percentile(values: Sequence[int], percent: int) -> int:
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def step_time(timings: Json, statistic: str) -> float | None:
    """A run's "mean" or "p99" in nanoseconds, if it gave one."""
    if steps := timings.get("step_ns"):
        return percentile(steps, 99) if statistic == "p99" else statistics.fmean(steps)
    return timings.get("mean_ns") if statistic == "mean" else None


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def attempt(command: Sequence[str | Path], timeout_s: float) -> tuple[str, str | None]:
    """Returns a command's output, and what went wrong, if anything did."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout_s, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return "", str(error)
    return done.stdout, f"status {done.returncode}: {done.stderr.strip()[-600:]}" if done.returncode else None


def build(source: Path, libraries: Sequence[str], folder: Path) -> str | None:
    """Compiles a C++ program into the folder, and returns what went wrong, if anything did."""
    if source.suffix != ".cu":
        return None
    command = ["nvcc", "-std=c++17", "-O2", "-g", "-lineinfo", "-arch=native", f"-I{HERE}", str(source)]
    links = ["-lcublas"] if "cuBLAS" in libraries else []
    return attempt([*command, "-o", str(folder / source.stem), *links], timeout_s=300)[1]


def trace_command(tool: Path, recording: Path, source: Path) -> list[str | Path]:
    """With the options that give the program's lines: Python's need none."""
    stacks = ["--stacks"] if source.suffix == ".cu" else []
    return [tool, "trace", *stacks, "-o", recording, "--report", recording.with_suffix(".report.txt"), "--"]


@dataclass
class Run:
    """One process. It tells how far it has come in its output, which goes to files."""

    case: Case
    kind: str  # such as untraced, fixed or traced
    command: list[str | Path]
    out: Path
    process: subprocess.Popen[bytes] = field(init=False)
    turn_began: float | None = None
    turn_s: float | None = None
    timed_out: bool = False

    def file(self, suffix: str) -> Path:
        return self.out / f"{self.case.name}.{self.kind}.{suffix}"

    def start(self, lock: Path) -> None:
        search_path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
        environment = {**os.environ, "CASEBOOK_LOCK": str(lock), "PYTHONPATH": search_path}
        # A traced program keeps start-up and exit inside its turn, so that no wait is in its recording.
        if self.kind != "traced":
            environment["CASEBOOK_SHORT_TURN"] = "1"
        with self.file("out").open("w") as out, self.file("err").open("w") as err:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.PIPE, stdout=out, stderr=err, env=environment, process_group=0
            )

    def said(self, word: str) -> bool:
        return f"casebook: {word}" in self.file("err").read_text(errors="replace")

    def ended(self) -> bool:
        return self.process.poll() is not None

    def timings(self) -> Json | None:
        found = re.findall(r'^\{"(?:step|mean)_ns":.*\}$', self.file("out").read_text(errors="replace"), re.MULTILINE)
        return json.loads(found[-1]) if found else None

    def stop(self) -> None:
        if not self.ended():
            self.timed_out = True
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def watch(self, timeout_s: float) -> None:
        """Notes when its turn begins and ends, and stops it if that takes too long."""
        now = time.monotonic()
        if self.turn_began is None and self.said("running"):
            self.turn_began = now
        if self.ended() or (self.kind != "traced" and self.timings()):
            self.turn_s = now - (self.turn_began or now)
        elif self.turn_began is not None and now - self.turn_began > timeout_s:
            self.stop()

    def result(self) -> Json:
        timings = self.timings()
        if timings and self.process.returncode == 0:
            return {**timings, "turn_s": round(self.turn_s or 0, 1)}
        why = (
            "timed out" if self.timed_out else f"status {self.process.returncode}" + ("" if timings else ", no timings")
        )
        return {"error": f"{why}: {self.file('err').read_text(errors='replace').strip()[-600:]}"}


def take_turns(runs: Sequence[Run], lock: Path, timeout_s: float) -> None:
    """Starts the runs together, and lets none have the GPU until all are ready: starting up would disturb it."""
    started = []
    try:
        with lock.open("w") as gate:
            fcntl.flock(gate, fcntl.LOCK_EX)
            for run in runs:
                run.start(lock)
                started.append(run)
            deadline = time.monotonic() + START_LIMIT_S
            for run in runs:
                while not run.ended() and not run.said("waiting"):
                    time.sleep(0.1)
                    if time.monotonic() > deadline:
                        run.stop()
        deadline = time.monotonic() + timeout_s * len(runs)
        while (left := [run for run in runs if run.turn_s is None]) and time.monotonic() < deadline:
            time.sleep(0.1)
            for run in left:
                run.watch(timeout_s)
        for run in runs:
            assert run.process.stdin
            run.process.stdin.close()
        deadline = time.monotonic() + timeout_s
        while not all(run.ended() for run in runs) and time.monotonic() < deadline:
            time.sleep(0.1)
    finally:
        for run in started:
            run.stop()


def plan_runs(case: Case, tool: Path | None, binaries: Path, out: Path) -> list[Run]:
    program: list[str | Path] = [binaries / case.name] if case.source.suffix == ".cu" else [sys.executable, case.source]
    runs = [Run(case, "untraced", program, out)]
    if not case.healthy:
        runs.append(Run(case, "fixed", [*program, "--fixed"], out))
    if tool:
        trace = trace_command(tool, out / f"{case.name}.dprobe", case.source)
        runs.append(Run(case, "traced", [*trace, *program], out))
    return runs


def print_timings(cases: Sequence[Case], out: Path) -> bool:
    """Returns whether every run worked, and every fix gained enough to count as one."""
    rows = [["program", "judged by", "as written", "fixed", "gain", ""]]
    errors = []
    for case in cases:
        results = json.loads((out / f"{case.name}.json").read_text())["runs"]
        errors += [f"{case.label}, {kind}: {run['error']}" for kind, run in results.items() if "error" in run]
        before, after = (step_time(results.get(kind, {}), case.judged_by) for kind in ("untraced", "fixed"))
        gain = before / after if before and after else None
        times = [f"{ns / 1e6:.3f} ms" if ns else "-" for ns in (before, after)]
        remark = "TOO LITTLE" if gain and gain < LEAST_GAIN else ""
        rows.append([case.label, case.judged_by, *times, f"{gain:.2f}x" if gain else "-", remark])
    print_table(rows)
    for error in errors:
        print(f"FAILED {error}")
    return not errors and not any(row[-1] for row in rows)


def record(cases: Sequence[Case], tool: Path | None, out: Path, jobs: int, timeout_s: float) -> bool:
    out.mkdir(parents=True, exist_ok=True)
    names, _ = attempt(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], timeout_s)
    gpu = names.partition("\n")[0] or None
    results: dict[str, Json] = {case.name: {} for case in cases}

    def save(case: Case) -> None:
        (out / f"{case.name}.json").write_text(json.dumps({"gpu": gpu, "runs": results[case.name]}) + "\n")

    with tempfile.TemporaryDirectory(prefix="casebook-") as temporary, ThreadPoolExecutor(os.cpu_count()) as pool:
        scratch = Path(temporary)
        primer = pool.submit(build, HERE / "primer.cu", [], scratch) if tool else None
        errors = list(pool.map(lambda case: build(case.source, case.libraries, scratch), cases))
        runs = []
        for case, error in zip(cases, errors, strict=True):
            (out / f"{case.name}.dprobe").unlink(missing_ok=True)
            if error:
                results[case.name]["build"] = {"error": error}
            else:
                runs += plan_runs(case, tool, scratch, out)
            save(case)
        if tool and primer:
            # The tracer measures its own cost once an hour, outside the lock. Have it do so on an idle GPU.
            command = [*trace_command(tool, scratch / "primer.dprobe", HERE / "primer.cu"), scratch / "primer"]
            if error := primer.result() or attempt(command, timeout_s)[1]:
                print(f"Could not trace primer.cu: {error}", file=sys.stderr)
        for first in range(0, len(runs), jobs):
            batch = runs[first : first + jobs]
            began = time.monotonic()
            take_turns(batch, scratch / "lock", timeout_s)
            for run in batch:
                results[run.case.name][run.kind] = run.result()
                save(run.case)
            print(f"{len(batch)} runs in {time.monotonic() - began:.0f} s on {gpu}", file=sys.stderr, flush=True)
    return print_timings(cases, out)


@dataclass
class Score:
    """A mark is absent where it does not apply."""

    marks: dict[str, bool] = field(default_factory=dict)
    said: str = ""
    notes: list[str] = field(default_factory=list)


def time_of_a_step(report: Json, whole_ns: int) -> float:
    """Steps of several threads overlap, so each takes longer than its share of the window."""
    window = report["window"]
    at_once = round(report["steps"]["p50_ns"] * window["iterations"] / (window["end_ns"] - window["start_ns"]))
    return float(whole_ns / window["iterations"] * max(1, at_once))


def judge_step(report: Json, untraced: Json, score: Score) -> None:
    steps, true = report.get("steps"), step_time(untraced, "mean")
    if not steps or not true:
        return
    if steps["paced"] and untraced.get("step_ns"):
        ratio = steps["p50_ns"] / percentile(untraced["step_ns"], 50)
    else:
        ratio = time_of_a_step(report, report["window"]["untraced_ns"]) / true
    is_a_bound = steps["paced"] or report["window"]["untraced_basis"] == "upper-bound"
    score.marks["step"] = ratio >= 1 - STEP_TOLERANCE and (is_a_bound or ratio <= 1 + STEP_TOLERANCE)
    if abs(ratio - 1) > STEP_TOLERANCE:
        score.notes.append(f"step {'at most ' if is_a_bound else ''}{ratio:.2f}x")


def median_without_tracer(report: Json) -> float:
    """Of a paced program, as the text report has it."""
    booked = {entry["cause"]: entry["ns"] for entry in report["ledger"] if entry["cause"] != "waiting"}
    is_known = report["window"]["untraced_basis"] != "upper-bound"
    tracer = booked.get("tracer", 0) / sum(booked.values()) if is_known else 0
    return float(report["steps"]["p50_ns"] * (1 - tracer))


def judge_fix(case: Case, report: Json, finding: Json, runs: Json, score: Score) -> None:
    if case.remedies:
        score.marks["advice"] = finding.get("strategy") in case.remedies
    lines = {site["line"] for site in finding.get("sites", []) if Path(site["file"] or "").name == case.source.name}
    score.marks["line"] = bool(lines & case.marked_lines())
    if not case.same_kernels or not finding:
        return
    iterations = (report.get("window") or {}).get("iterations")
    steps = report.get("steps") or {}
    fixed = runs.get("fixed", {})
    reached = step_time(fixed, "mean")
    if finding.get("after_ns") is None or not iterations:
        score.notes.append("no prediction for a step")
    elif not reached:
        score.notes.append("the fix was not timed")
    else:
        ratio = time_of_a_step(report, finding["after_ns"]) / reached
        if steps.get("paced") and fixed.get("step_ns"):  # its run lasts as long after any fix
            ratio = median_without_tracer(report) / finding["speedup"] / percentile(fixed["step_ns"], 50)
            if case.judged_by == "p99" and finding["code"] in case.causes:  # that gain leaves the median alone
                ratio = statistics.fmean(runs["traced"]["step_ns"]) / finding["speedup"] / reached
        score.marks["gain"] = ratio >= 1 - GAIN_TOLERANCE
        score.notes.append(f"predicted/real {ratio:.2f}")


def judge_percentiles(steps: Json | None, own: Sequence[int], score: Score) -> None:
    ratios = {p: ((steps or {}).get(f"p{p}_ns") or 0) / percentile(own, p) for p in (50, 90, 99)}
    wrong = [f"p{p} {ratio:.2f}x" for p, ratio in ratios.items() if abs(ratio - 1) > PERCENTILE_TOLERANCE]
    score.marks["percentiles"] = not wrong
    score.notes += wrong if steps else ["no steps"]


def judge(case: Case, tool: Path, folder: Path, timeout_s: float) -> Score:
    recording, timings = folder / f"{case.name}.dprobe", folder / f"{case.name}.json"
    results = json.loads(timings.read_text())["runs"] if timings.is_file() else {}
    if not recording.is_file() or "traced" not in results or "error" in results["traced"]:
        return Score(said="NOT RECORDED")
    output, error = attempt([tool, "analyze", recording, "--format", "json"], timeout_s)
    try:
        report: Json = json.loads(output)
    except ValueError:
        report, error = {}, error or "its output is not JSON"
    findings = [each for each in report.get("findings", []) if each["level"] == "problem" or not case.healthy]
    finding: Json = findings[0] if findings else {}
    score = Score(said=f"{finding['code']} -> {finding['strategy'] or 'no strategy'}" if finding else "no problem")
    if error:
        score.said, score.notes = "ANALYZE FAILED", [error.splitlines()[0]]
    score.marks["cause"] = not error and (not finding if case.healthy else finding.get("code") in case.causes)
    if not case.healthy:
        score.marks["problem"] = score.marks["cause"] and finding["level"] == "problem"
        judge_fix(case, report, finding, results, score)
    if own := results["traced"].get("step_ns"):
        judge_percentiles(report.get("steps"), own, score)
    judge_step(report, results.get("untraced", {}), score)
    return score


def score_all(cases: Sequence[Case], tool: Path, folder: Path, timeout_s: float) -> bool:
    """Returns whether every program had a recording to score."""
    scored = [(case, judge(case, tool, folder, timeout_s)) for case in cases]
    rows = [["program", "expected", "said", *MARKS, ""]]
    for case, score in scored:
        marks = [{True: "ok", False: "WRONG", None: "-"}[score.marks.get(mark)] for mark in MARKS]
        rows.append(
            [case.label, "healthy" if case.healthy else case.causes[0], score.said, *marks, ", ".join(score.notes)]
        )
    print_table(rows)

    def totals(title: str, scores: Sequence[Score]) -> list[str]:
        columns = [[score.marks[mark] for score in scores if mark in score.marks] for mark in MARKS]
        return [title, *(f"{sum(column)}/{len(column)}" if column else "-" for column in columns)]

    rows = [["", *MARKS]]
    for each in dict.fromkeys(case.source.parent for case in cases):
        rows.append(totals(each.name, [score for case, score in scored if case.source.parent == each]))
    rows.append(totals("faulty", [score for case, score in scored if not case.healthy]))
    rows.append(totals("healthy", [score for case, score in scored if case.healthy]))
    rows.append(totals("all", [score for _, score in scored]))
    print()
    print_table(rows)
    if missing := sum(not score.marks for _, score in scored):
        print(f"\n{missing} of {len(cases)} programs have no recording, and are left out of the totals.")
    return not missing


def main() -> int:
    words = sys.argv[1:]
    action = words.pop(0) if words[:1] in (["record"], ["score"]) else None
    parser = argparse.ArgumentParser(description=__doc__, usage="%(prog)s [record|score] [ROUND...] [OPTIONS]")
    parser.add_argument("rounds", nargs="*", metavar="ROUND", help="a round's name or folder (default: all)")
    parser.add_argument("--tool", type=Path, metavar="PATH", help="the dispatchprobe executable")
    parser.add_argument("--out", "--from", dest="folder", type=Path, metavar="DIR", required=True, help="the results")
    parser.add_argument("--only", metavar="A,B", help="only the programs of these names")
    parser.add_argument("--untraced-only", action="store_true", help="time the programs and their fixes, no more")
    parser.add_argument("--jobs", type=int, default=40, help="processes that start together (default: 40)")
    parser.add_argument("--timeout", type=float, default=60, metavar="SECONDS", help="for a run's turn (default: 60)")
    options = parser.parse_intermixed_args(words)
    if options.jobs < 1:
        parser.error("--jobs must be 1 or more")
    if options.untraced_only and action == "score":
        parser.error("--untraced-only leaves nothing to score")
    if not options.untraced_only and not (options.tool and options.tool.is_file() and os.access(options.tool, os.X_OK)):
        parser.error("--tool must name the dispatchprobe executable")
    tool = None if options.untraced_only else options.tool.resolve()
    cases, folder = load_cases(options.rounds, options.only), options.folder.resolve()
    complete = action == "score" or record(cases, tool, folder, options.jobs, options.timeout)
    if tool and action != "record":
        complete &= score_all(cases, tool, folder, options.timeout)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
