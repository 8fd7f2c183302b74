"""Launch-bound loops and their fixes, which keep the kernels. Usage: python_loops.py torch|jax|cupy [--fixed]"""

# mypy: ignore-errors
import importlib
import sys

import casebook

LAYERS = 40
STEPS = 600


def torch_step(torch, fixed):
    weights = torch.randn(LAYERS, 128, 128, device="cuda").half() / 12
    layers = list(weights)
    batch = torch.randn(16, 128, device="cuda").half()

    def forward():
        values = batch
        for layer in layers:
            values = torch.tanh(values @ layer) + values

    if fixed:
        forward()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            forward()
    return graph.replay if fixed else forward, torch.cuda.synchronize


def jax_step(jax, fixed):
    layers = list(jax.random.normal(jax.random.key(0), (LAYERS // 2, 128, 128)) / 12)
    held = [jax.numpy.ones((16, 128))]

    def forward(values):
        for layer in layers:
            values = jax.numpy.tanh(values @ layer)
        return values / jax.numpy.abs(values).max()

    run = jax.jit(forward) if fixed else forward

    def step():
        held[0] = run(held[0])

    return step, lambda: held[0].block_until_ready()


def cupy_step(cupy, fixed):
    values, other = cupy.ones((2, 4096), dtype="float32")
    stream = cupy.cuda.Stream(non_blocking=True)
    stream.use()

    def forward():
        for _ in range(2 * LAYERS):
            cupy.add(values, other, out=other)
            cupy.tanh(other, out=other)

    if fixed:
        forward()
        stream.begin_capture()
        forward()
        graph = stream.end_capture()
    return graph.launch if fixed else forward, stream.synchronize


def main(name):
    framework = importlib.import_module(name)
    step, wait = {"torch": torch_step, "jax": jax_step, "cupy": cupy_step}[name](framework, casebook.begin())
    for _ in range(STEPS):
        with casebook.step():
            step()
            wait()
    casebook.report(warm_up=20)


if __name__ == "__main__":
    main(sys.argv[1])
