#!/usr/bin/env python3
"""How true `untraced_ns` and the stated speed-up are for launch-bound Python, and what tracing costs it.

Usage: python_baseline.py DISPATCHPROBE WORK_DIR [TURNS]
It needs a GPU with PyTorch, JAX and CuPy. Nsight Systems is on PATH or named by NSYS. It exits with 1 on a miss.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "casebook"))
from casebook_run import Case, Run, take_turns

FRAMEWORKS = ("torch", "jax", "cupy")


def plan_turn(tool: Path, out: Path, turn: int) -> list[Run]:
    runs = []
    nsys = os.environ.get("NSYS") or shutil.which("nsys")
    for framework in FRAMEWORKS:
        program: list[str | Path] = [sys.executable, HERE / "python_loops.py", framework]

        def add(how: str, command: list[str | Path], name: str = framework) -> None:
            case = Case(Path(f"{name}-{how}-{turn}"), [], False, "", "", [], [], True, "mean")
            runs.append(Run(case, how, command, out))

        add("plain", program)
        add("ours", [tool, "trace", "-o", out / f"{framework}-ours-{turn}.dprobe", "--", *program])
        if turn == 0:  # a graph's time hardly differs between processes
            add("fixed", [*program, "--fixed"])
        if nsys and framework == "torch" and turn % 2 == 0:
            add("nsys", [nsys, "profile", "--force-overwrite", "true", "-o", out / f"nsys-{turn}", *program])
    return runs


def figures_of(run: Run, tool: Path) -> dict[str, float]:
    """Nanoseconds a step, and the speed-up."""
    how = run.kind
    timings = run.timings() or sys.exit(f"{run.case.name} failed: {run.result()['error']}")
    if how != "ours":
        return {how: statistics.median(timings["step_ns"])}
    recording = run.out / f"{run.case.name}.dprobe"
    report = json.loads(subprocess.check_output([tool, "analyze", recording, "--format", "json"]))
    window, first = report["window"], report["findings"][0]
    return {
        "traced": report["steps"]["p50_ns"],
        "estimated": window["untraced_ns"] / window["iterations"],
        "speedup": first["speedup"] or 0,
    }


def judge(framework: str, runs: list[Run], tool: Path) -> bool:
    samples: dict[str, list[float]] = {}
    for run in runs:
        if run.case.name.startswith(framework):
            for name, value in figures_of(run, tool).items():
                samples.setdefault(name, []).append(value)
    median = {name: statistics.median(values) for name, values in samples.items()}
    print(framework, {name: [round(value, 1) for value in values] for name, values in samples.items()})
    checks = [("untraced_ns, against the truth", median["estimated"] / median["plain"], 0.9, 1.1)]
    if framework != "jax":  # jit changes the kernels
        real = median["plain"] / median["fixed"]
        checks.append(("the speed-up, against the real one", median["speedup"] / real, 0.85, 1.15))
    if "nsys" in median:
        checks.append(("a recorded step, against Nsight Systems", median["traced"] / median["nsys"], 0, 1))
    for title, ratio, low, high in checks:
        print(f"{'met   ' if low <= ratio <= high else 'MISSED'} {ratio:5.2f}  {title}")
    return all(low <= ratio <= high for _, ratio, low, high in checks)


def main(tool: Path, out: Path, turns: int) -> bool:
    out.mkdir(parents=True, exist_ok=True)
    runs = [run for turn in range(turns) for run in plan_turn(tool, out, turn)]
    take_turns(runs, out / "lock", timeout_s=40)
    verdicts = [judge(framework, runs, tool) for framework in FRAMEWORKS]
    return all(verdicts)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    runs = int(sys.argv[3]) if len(sys.argv) == 4 else 5
    sys.exit(not main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), runs))
