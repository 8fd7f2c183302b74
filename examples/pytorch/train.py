"""pageable-copy: a training loop takes its batches from pageable memory. With --fixed, they are pinned."""

import sys
import time

import torch  # type: ignore[import-not-found, unused-ignore]

BATCHES = 4
SAMPLES = 4096
FEATURES = 4096
CLASSES = 16
STEPS = 40


def seconds_a_step(fixed: bool) -> float:
    torch.set_float32_matmul_precision("high")
    with torch.device("cuda"):
        hidden = [layer for _ in range(2) for layer in (torch.nn.Linear(FEATURES, FEATURES), torch.nn.ReLU())]
        model = torch.nn.Sequential(*hidden, torch.nn.Linear(FEATURES, CLASSES))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
    batches = [(torch.rand(SAMPLES, FEATURES), torch.randint(CLASSES, (SAMPLES,))) for _ in range(BATCHES)]
    if fixed:
        batches = [(inputs.pin_memory(), labels.pin_memory()) for inputs, labels in batches]

    def train(steps: int) -> None:
        for step in range(steps):
            inputs, labels = (part.to("cuda", non_blocking=fixed) for part in batches[step % BATCHES])
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(inputs), labels).backward()
            optimizer.step()
        torch.cuda.synchronize()

    train(BATCHES)  # warms up
    start = time.perf_counter()
    train(STEPS)
    seconds = (time.perf_counter() - start) / STEPS
    print(f"{seconds * 1e3:.3f} ms a step")
    return seconds


if __name__ == "__main__":
    seconds_a_step(fixed="--fixed" in sys.argv)
