"""A small data-parallel job for torchrun, in which one rank may stall on the host in every step.

Usage: ranks.py STALLED_RANK [FOLDER]. A rank of -1 stalls none. With a folder, PyTorch's profiler writes there.
"""

import contextlib
import importlib
import os
import sys
import time
from typing import Any

STEPS = 20
STALL_SECONDS = 0.06


def prepare_batch() -> None:
    until = time.perf_counter() + STALL_SECONDS
    while time.perf_counter() < until:
        pass


def share_one_gpu(rank: int) -> None:
    """NCCL takes two ranks on one GPU only if they seem to be on different hosts. They then talk over loopback."""
    os.environ.update(NCCL_HOSTID=f"rank-{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_NET="Socket", NCCL_IB_DISABLE="1")


def main(stalled: int, folder: str | None) -> None:
    torch: Any = importlib.import_module("torch")
    rank = int(os.environ["RANK"])
    if torch.cuda.device_count() < int(os.environ["WORLD_SIZE"]):
        share_one_gpu(rank)
    torch.cuda.set_device(rank % torch.cuda.device_count())
    torch.distributed.init_process_group("nccl")
    weights = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
    gradient = torch.zeros(1024, device="cuda")

    def step() -> None:
        if rank == stalled:
            with torch.profiler.record_function("prepare batch"), torch.cuda.nvtx.range("prepare batch"):
                prepare_batch()
        for _ in range(8):
            torch.mm(weights, weights)
        torch.distributed.all_reduce(gradient)
        torch.cuda.synchronize()

    for _ in range(3):
        step()
    profiler: Any = torch.profiler.profile() if folder else contextlib.nullcontext()
    with profiler:
        for _ in range(STEPS):
            step()
    if folder:
        os.makedirs(folder, exist_ok=True)
        profiler.export_chrome_trace(f"{folder}/rank{rank}.json")
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None)
