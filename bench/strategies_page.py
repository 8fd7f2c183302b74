"""Lays out the measurements of strategies.py as a page of the manual."""

import importlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypedDict

Json = dict[str, Any]


class Run(TypedDict):
    seconds: float
    report: Json


class Results(TypedDict):
    workloads: dict[str, Run]
    sweeps: dict[str, Run]


def duration(nanos: float) -> str:
    scale, unit = next(
        (scale, unit) for scale, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (0, "ns")) if nanos >= scale
    )
    return f"{nanos / max(scale, 1):.3g} {unit}"


def ratio(trial: Json) -> str:
    speedup = trial["speedup"]
    return f"{speedup:.0f}×" if speedup >= 10 else f"{speedup:.1f}×" if speedup >= 2 else f"{speedup:.2f}×"


def name_of(trial: Json) -> str:
    return f"{trial['strategy']} ({trial['variant']})" if trial["variant"] else str(trial["strategy"])


def timed(report: Json) -> list[Json]:
    return [trial for trial in report["trials"][1:] if "skipped" not in trial]


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def by_strategy(results: Results) -> str:
    outcomes: dict[str, list[tuple[Json, str]]] = {}
    for options, run in results["workloads"].items():
        for trial in timed(run["report"]):
            outcomes.setdefault(name_of(trial), []).append((trial, options))
    rows = []
    for name, tried in sorted(outcomes.items()):
        best, where = max(tried, key=lambda entry: entry[0]["speedup"])
        worst, worst_where = min(tried, key=lambda entry: entry[0]["speedup"])
        gains = best["change"] == "faster"
        rows.append(
            [
                f"`{name}`",
                f"{ratio(best)} on `{where}`" if gains else "nowhere",
                f"{best['pays_after_passes']}" if gains else "",
                f"{ratio(worst)} on `{worst_where}`" if worst["change"] == "slower" else "",
            ]
        )
    return table(["Strategy", "Gains most", "Pays after (passes)", "Loses most"], rows)


def by_workload(results: Results) -> str:
    rows = []
    for options, run in results["workloads"].items():
        report = run["report"]
        baseline = report["trials"][0]
        faster = [f"{name_of(trial)} {ratio(trial)}" for trial in timed(report) if trial["change"] == "faster"]
        figure = (
            duration(baseline["pass_ns"])
            if baseline["latency_ns"] is None
            else f"{duration(baseline['latency_ns'])} delay"
        )
        finding = f"`{report['findings'][0]['code']}`" if report["findings"] else ""
        rows.append([f"`{options}`", figure, finding, ", ".join(faster[:4]) or "none", f"{run['seconds']:.1f} s"])
    return table(["`run --pattern`", "A pass", "First finding", "Best strategies", "The run takes"], rows)


def claims(results: Results) -> str:
    def trial(options: str, name: str) -> Json:
        return next(each for each in results["workloads"][options]["report"]["trials"] if name_of(each) == name)

    chain, tail = trial("kernel-chain", "baseline"), trial("kernel-chain", "tail-launch")
    few, many = trial("occupancy", "resize (more work a thread)"), trial("occupancy", "resize (more threads)")
    return table(
        ["Often said", "Measured"],
        [
            [
                "Graphs make 1,000 launches 16× faster",
                f"{ratio(trial('kernel-chain', 'graph'))}, or {ratio(trial('kernel-chain', 'graph-pdl'))} with PDL, on empty kernels",
            ],
            [
                "Tail launch makes launches free",
                (
                    f"The host's share falls from {duration(chain['host_ns'])} to {duration(tail['host_ns'])}, "
                    f"and the chain goes from {duration(chain['pass_ns'])} to {duration(tail['pass_ns'])}"
                ),
            ],
            [
                "Device launch gains 10× to 100×",
                (
                    f"{ratio(trial('tree', 'device-launch'))} on `tree` and {ratio(trial('uneven', 'device-launch'))} on `uneven`; "
                    f"a work queue gains {ratio(trial('tree', 'work-queue'))} and {ratio(trial('uneven', 'work-queue'))}"
                ),
            ],
            [
                "More occupancy is faster",
                (
                    f"The same memory-bound work takes {duration(many['pass_ns'])} at {many['occupancy']:.0%} occupancy, "
                    f"and {duration(few['pass_ns'])} at {few['occupancy']:.0%} with more loads in flight a thread"
                ),
            ],
        ],
    )


def plot(results: Results, file: Path) -> None:
    # Imported here, as the GPU host need not have it.
    figure = importlib.import_module("matplotlib.figure").Figure(figsize=(10, 3.8), layout="constrained")
    for axes, (options, run) in zip(figure.subplots(1, len(results["sweeps"])), results["sweeps"].items()):
        lines: dict[str, list[tuple[int, float]]] = {}
        (swept,) = run["report"]["cells"][0]["values"]
        for cell in run["report"]["cells"]:
            for trial in timed(cell):
                lines.setdefault(name_of(trial), []).append((cell["values"][swept], trial["speedup"]))
        for marker, (name, points) in zip("osD^vx", sorted(lines.items())):
            axes.loglog(*zip(*points), marker=marker, label=name)
        values = [cell["values"][swept] for cell in run["report"]["cells"]]
        is_time = swept.endswith("_ns")
        axes.set_xticks(values, [duration(value) if is_time else f"{value / 1024:g} KiB" for value in values])
        lowest, highest = axes.get_ylim()
        marks = [mark for mark in (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64) if lowest <= mark <= highest]
        axes.set_yticks(marks, [f"{mark:g}×" for mark in marks])
        axes.minorticks_off()
        axes.axhline(1, color="grey", linewidth=0.8)
        axes.set(title=options.split()[0], xlabel="a kernel's time" if is_time else "a copy's size", ylabel="speed-up")
        axes.legend(fontsize="small")
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def write(results: Results, docs: Path) -> None:
    machine = next(iter(results["workloads"].values()))["report"]["machine"]
    plot(results, docs / "strategies.svg")
    sweeps = "\n".join(f"dispatchprobe run --pattern {options}" for options in results["sweeps"])
    page = f"""# What each strategy gains

Measured on an {machine["gpus"][0]["name"]} with driver {machine["driver_version"]}, under {machine["os"]} on an {machine["cpu"]}.
Figures are medians of untraced passes, interleaved with the baseline's; each trial was verified by checksum.
Launch costs follow the host's speed, so run the same commands on your own machine.
`bench/strategies.py build/dispatchprobe` measures everything again and rewrites this page.
[Running workloads](running.md) has the method, and [the guides](guides.md) say how to apply each strategy.

## Common claims

{claims(results)}

## Where the gain ends

![Speed-up of each strategy against kernel time, and against copy size](strategies.svg)

```sh
{sweeps}
```

## By strategy

Over the workloads of the next table. A figure below 1× is a loss; an empty cell means that none was seen.

{by_strategy(results)}

## By workload

{by_workload(results)}
"""
    (docs / "strategies.md").write_text(page, encoding="utf-8")
