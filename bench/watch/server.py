"""A launch-bound server for standby.py. Usage: server.py STALL_FILE

For each request it prints when it ended, what it took in ns, and its answer. It stalls while that file exists.
"""

# mypy: ignore-errors
import itertools
import os
import sys
import time

import torch

torch.manual_seed(0)
layers = list(torch.randn(40, 128, 128, device="cuda") / 12)
inputs = list(torch.randn(4, 16, 128, device="cuda"))
side = torch.cuda.Stream()


def answer(values):
    with torch.cuda.stream(side):
        for layer in layers:
            values = torch.tanh(values @ layer) + values
        return values.sum().item()


torch.cuda.synchronize()
for number in itertools.count():
    time.sleep(0.003)
    start = time.monotonic_ns()
    with torch.cuda.nvtx.range("request"):
        if os.path.exists(sys.argv[1]):
            sum(range(500_000))  # the stall
        result = answer(inputs[number % len(inputs)])
    print(time.monotonic_ns(), time.monotonic_ns() - start, f"{number % len(inputs)}:{result!r}", flush=True)
