"""Scores a small network on random data, and prints its accuracy and its speed."""

import time

import torch  # type: ignore[import-not-found, unused-ignore]

BATCHES = 60
CLASSES = 100
WIDTH = 2048


def main() -> None:
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    with torch.device("cuda"):
        hidden = [layer for _ in range(4) for layer in (torch.nn.Linear(WIDTH, WIDTH), torch.nn.GELU())]
        model = torch.nn.Sequential(*hidden, torch.nn.Linear(WIDTH, CLASSES))
        batches = [(torch.randn(256, WIDTH), torch.randint(CLASSES, (256,))) for _ in range(BATCHES)]
    model(batches[0][0])
    torch.cuda.synchronize()

    start = time.perf_counter()
    hits = 0
    for inputs, labels in batches:
        right = model(inputs).argmax(dim=1) == labels
        hits += sum(answer.item() for answer in right)
    print(f"{int(hits)} right, {(time.perf_counter() - start) / BATCHES * 1e3:.2f} ms a batch")


if __name__ == "__main__":
    main()
