# mypy: ignore-errors
"""A cuBLAS GEMM and two Triton kernels, one of which spills registers. Usage: kernels.py ROUNDS NAME..."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def softmax_of(source, target, columns: tl.constexpr):
    places = tl.program_id(0) * columns + tl.arange(0, columns)
    row = tl.load(source + places)
    powers = tl.exp(row - tl.max(row))
    tl.store(target + places, powers / tl.sum(powers))


@triton.jit
def softmax(source, target, columns: tl.constexpr):
    softmax_of(source, target, columns)


@triton.jit
def spilling_softmax(source, target, columns: tl.constexpr):
    softmax_of(source, target, columns)


matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
rows = torch.randn(8192, 16384, device="cuda")
result = torch.empty_like(rows)
launches = {
    "gemm": lambda: matrix @ matrix,
    "softmax": lambda: softmax[(len(rows),)](rows, result, rows.shape[1], num_warps=16),
    "spilling_softmax": lambda: spilling_softmax[(len(rows),)](rows, result, rows.shape[1], num_warps=1),
}
for _ in range(int(sys.argv[1])):
    for name in sys.argv[2:]:
        launches[name]()
torch.cuda.synchronize()
