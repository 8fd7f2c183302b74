#!/usr/bin/env python3
"""What `--counters` adds to a traced training step, and how long it and Nsight Compute take for the top ten kernels.

Usage: training_cost.py DISPATCHPROBE WORK_DIR [TURNS [SECONDS]]
It needs a free GPU, ncu and PyTorch. ncu is stopped after SECONDS. It exits with 1 on a miss.
"""

import re
import statistics
import sys

from workbench import HERE, Command, Workbench

STEPS = "40"


def main() -> None:
    bench = Workbench(__doc__)
    turns = int(sys.argv[3]) if len(sys.argv) > 3 else 3
    limit = float(sys.argv[4]) if len(sys.argv) > 4 else 600
    program: Command = [sys.executable, HERE / "training_step.py"]
    steps: dict[str, list[float]] = {"plain": [], "traced": [], "counted": []}
    seconds: dict[str, list[float]] = {way: [] for way in steps}
    for turn in range(turns):
        runs = {
            "counted": bench.trace(f"counted-{turn}", ["--counters"], [*program, STEPS]),
            "traced": bench.trace(f"traced-{turn}", [], [*program, STEPS]),
            "plain": bench.run(f"plain-{turn}", [*program, STEPS]),
        }
        for way, (output, time) in runs.items():
            steps[way].append(float(output))
            seconds[way].append(time)
    step = {way: statistics.median(times) for way, times in steps.items()}
    whole = {way: statistics.median(times) for way, times in seconds.items()}
    for way in steps:
        print(f"{way}: {step[way] / 1e6:.2f} ms a step, {whole[way]:.1f} s in all")
    added = step["counted"] / step["traced"] - 1
    print(f"--counters adds {added:.1%} to the traced step")
    bench.expect(added <= 0.03, "--counters adds more than 3%")

    top = bench.report("counted-0")["top_kernels"]
    known = [kernel for kernel in top if kernel["achieved_occupancy"] is not None and kernel["limit"] is not None]
    print(f"{len(known)} of the top {len(top)} kernels have figures")
    bench.expect(len(known) == 10, "a top kernel has no figures")

    names = "|".join({re.split("[<…]", kernel["name"])[0] for kernel in top})
    # Python's start and the steps themselves are the same for both, so what counts is the time that each adds.
    ours = whole["counted"] - whole["plain"]
    print(f"trace --counters adds {ours:.1f} s to the run")

    def added_by_ncu(name: str, what: str, choice: list[str]) -> float:
        options = ["--profile-from-start", "off", "-k", f"regex:{names}", *choice]
        rows, took = bench.ncu(name, options, [*program, "1"], limit)
        theirs = took - (whole["plain"] - (int(STEPS) - 1) * step["plain"] / 1e9)
        print(f"ncu adds {theirs:.1f} s for {what}:", "it was stopped" if took >= limit else f"{len(rows)} launches")
        return theirs

    added_by_ncu("ncu-once", "each launch shape once", ["--filter-mode", "per-launch-config", "-c", "1"])
    theirs = added_by_ncu("ncu", "one step's launches", [])
    bench.expect(ours <= theirs / 10, "it takes more than a tenth of ncu's time")
    bench.finish()


if __name__ == "__main__":
    main()
