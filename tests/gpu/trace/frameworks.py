"""Small programs of PyTorch, JAX and CuPy, for check.sh. The first argument names one."""

import ctypes
import gc
import importlib
import multiprocessing
import sys
import time
from typing import Any

STEPS = 20


def gpt2_steps(mode: str) -> None:
    """Decodes one token a step with random weights. In the mode "count", prints the profiler's count of kernels."""
    torch: Any = importlib.import_module("torch")
    transformers: Any = importlib.import_module("transformers")
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).eval()
    token = torch.zeros((1, 1), dtype=torch.long, device="cuda")

    def run(steps: int) -> None:
        with torch.no_grad():
            for _ in range(steps):
                model(token, use_cache=False)
        torch.cuda.synchronize()

    run(3)
    if mode == "count":
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
            run(STEPS)
        on_gpu = [event.name for event in profiler.events() if event.device_type == torch.autograd.DeviceType.CUDA]
        print(sum(not name.startswith(("Memcpy", "Memset")) for name in on_gpu))
        return
    with torch.cuda.profiler.profile(), torch.autograd.profiler.emit_nvtx(enabled=mode == "named"):
        run(STEPS)


def torch_with_own_profiler() -> None:
    torch: Any = importlib.import_module("torch")
    values = torch.ones(1024, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
        values += 1
        torch.cuda.synchronize()
    print(int((values + 1).sum()))


def training_steps() -> None:
    torch: Any = importlib.import_module("torch")
    model = torch.nn.Sequential(*(torch.nn.Linear(64, 64) for _ in range(8))).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.ones(8, 64, device="cuda")
    for _ in range(STEPS):
        loss = model(batch).sum()
        loss.backward()
        optimizer.step()
        gc.collect()


def array_steps(module: str) -> None:
    arrays: Any = importlib.import_module(module)
    values = arrays.ones(1024, dtype="float32")
    for _ in range(100):
        values = values + 1
    print(int(values[0]))


def jax_steps(own_profiler: bool) -> None:
    """The same steps, with an upload, eager and jitted work and a read-back, for either profiler."""
    jax: Any = importlib.import_module("jax")
    numpy: Any = importlib.import_module("numpy")
    weights = jax.numpy.ones((256, 256))
    layers = jax.jit(lambda x: jax.lax.fori_loop(0, 6, lambda _, y: jax.numpy.tanh(y @ weights), x, unroll=True))

    def run(steps: int) -> None:
        for number in range(steps):
            with jax.profiler.StepTraceAnnotation("train", step_num=number):
                values = layers(jax.device_put(numpy.ones((64, 256), "float32")))
                with jax.profiler.TraceAnnotation("tidy"):
                    for _ in range(5):
                        values = values * 0.5 + 1
                float(values.sum())

    run(3)
    if own_profiler:
        with jax.profiler.trace("jax-profile"):
            run(STEPS)
        return
    driver = ctypes.CDLL("libcuda.so.1")
    driver.cuProfilerStart()
    run(STEPS)
    driver.cuProfilerStop()


def five_hundred_kernels(_task: int = 0) -> None:
    cupy: Any = importlib.import_module("cupy")
    kernel = cupy.RawKernel('extern "C" __global__ void brief() {}', "brief")
    for _ in range(500):
        kernel((1,), (32,), ())
    cupy.cuda.runtime.deviceSynchronize()


def forked_workers() -> None:
    """They end with _exit."""
    workers = [multiprocessing.get_context("fork").Process(target=five_hundred_kernels) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def pool_of_workers() -> None:
    """Leaving the block sends the workers SIGTERM, which may cost their last 100 ms."""
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(five_hundred_kernels, range(4))
        time.sleep(0.1)


def main(name: str) -> None:
    if name.startswith("gpt2-"):
        gpt2_steps(name.removeprefix("gpt2-"))
    elif name == "torch-profiler":
        torch_with_own_profiler()
    elif name in ("jax-profiled", "jax-marked"):
        jax_steps(name == "jax-profiled")
    elif name == "training":
        training_steps()
    elif name == "workers":
        forked_workers()
    elif name == "pool":
        pool_of_workers()
    else:
        array_steps({"jax": "jax.numpy", "cupy": "cupy"}[name])


if __name__ == "__main__":
    main(sys.argv[1])
