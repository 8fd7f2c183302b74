"""What the casebook's Python programs share: taking turns on the GPU, and timing their own steps."""

import fcntl
import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# Autotuning takes seconds, and may choose other kernels in each run. Without it, only cuBLAS multiplies fast.
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false")

_step_ns: list[int] = []
_lock: int | None = None


def _create_context() -> None:
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.synchronize()
    elif "jax" in sys.modules:
        sys.modules["jax"].devices()
    elif "cupy" in sys.modules:
        sys.modules["cupy"].cuda.Device().synchronize()


def begin() -> bool:
    """Waits for this program's turn on the GPU, and says whether to apply the fix. Call it before any use of CUDA."""
    global _lock
    if path := os.environ.get("CASEBOOK_LOCK"):
        if "torch" in sys.modules:
            importlib.import_module("torch._dynamo")  # or the first optimizer spends seconds of the turn on it
        if "CASEBOOK_SHORT_TURN" in os.environ:
            _create_context()
        _lock = os.open(path, os.O_RDWR | os.O_CREAT)
        print("casebook: waiting", file=sys.stderr, flush=True)
        fcntl.flock(_lock, fcntl.LOCK_EX)
        print("casebook: running", file=sys.stderr, flush=True)
    return "--fixed" in sys.argv[1:]


def _finish(timings: dict[str, int | list[int]]) -> None:
    print(json.dumps(timings), flush=True)
    if _lock is not None and "CASEBOOK_SHORT_TURN" in os.environ:
        fcntl.flock(_lock, fcntl.LOCK_UN)
        sys.stdin.read()  # destroying the context now would disturb the next program


@contextmanager
def step() -> Iterator[None]:
    """Times one step, which must wait for its own GPU work."""
    start = time.perf_counter_ns()
    yield
    _step_ns.append(time.perf_counter_ns() - start)


def report(warm_up: int) -> None:
    """Prints the times of the steps after the first `warm_up`."""
    _finish({"step_ns": _step_ns[warm_up:]})


def run_ahead(steps: int, warm_up: int, wait: Callable[[], object]) -> Iterator[int]:
    """Counts steps that need not wait for the GPU, then prints their mean. `wait` returns once the GPU is idle."""
    yield from range(warm_up)
    wait()
    start = time.perf_counter_ns()
    yield from range(warm_up, steps)
    wait()
    _finish({"mean_ns": (time.perf_counter_ns() - start) // (steps - warm_up)})


def sleep_until(deadline: float) -> None:
    """The deadline is on the clock of `time.monotonic`."""
    time.sleep(max(0.0, deadline - time.monotonic()))
