"""Times the named PyTorch examples with no tracer, before and after their fixes. One process saves importing twice."""

import json
import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    for program in map(Path, sys.argv[2:]):
        seconds_a_step = runpy.run_path(str(program))["seconds_a_step"]
        times = {"before_ns": 1e9 * seconds_a_step(False), "after_ns": 1e9 * seconds_a_step(True)}
        (Path(sys.argv[1]) / f"{program.stem}.real.json").write_text(json.dumps(times))
