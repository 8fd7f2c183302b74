# mypy: ignore-errors
"""Separates a magazine's pages into four inks, and estimates how much of each the print run will use."""

import casebook
import cupy as cp
import cupyx
import numpy as np

fixed = casebook.begin()
HEIGHT, WIDTH, PROOFS, PAGES = 2048, 1536, 4, 120
proofs = cupyx.empty_pinned((PROOFS, HEIGHT, WIDTH, 3), np.uint8)
proofs[:] = np.random.default_rng(0).integers(0, 256, proofs.shape, np.uint8)
page = cp.empty((HEIGHT, WIDTH, 3), cp.uint8)
inks = cp.empty((HEIGHT, WIDTH, 4), cp.float32)
separate = cp.ElementwiseKernel(
    "raw uint8 page, float32 dot_gain",
    "float32 ink",
    """
    const int at = i / 4 * 3, plate = i % 4;
    const float brightest = fmaxf(fmaxf(page[at], page[at + 1]), fmaxf(page[at + 2], 1.f));
    const float dot = plate == 3 ? 1.f - brightest / 255.f : 1.f - page[at + plate] / brightest;
    ink = dot + 4.f * dot_gain * dot * (1.f - dot);
    """,
    "separate",
)


def coverage(proof):
    page.set(proof, stream=cp.cuda.get_current_stream())
    separate(page, np.float32(0.14), inks)
    if fixed:
        return inks.mean(axis=0).mean(axis=0).get()
    return inks.mean(axis=(0, 1)).get()  # the fault


coverage(proofs[0])
grams = np.zeros(4)
for number in range(PAGES):
    with casebook.step():
        grams += 0.09 * coverage(proofs[number % PROOFS])  # the fault
print(f"a copy takes {grams.round(1)} grams of cyan, magenta, yellow and black")
casebook.report(warm_up=3)
