# mypy: ignore-errors
"""Tells a court how well strangers would match each exhibit's mixed DNA, by scoring millions of random profiles."""

import casebook
import cupy as cp
import numpy as np

LOCI, ALLELES, STRANGERS, EXHIBITS = 24, 16, 1 << 24, 128
ONE_IN = np.array([100, 10_000, 1_000_000])

score_strangers = cp.ElementwiseKernel(
    "raw float32 peaks, uint32 seed",
    "float32 score",
    f"""
    unsigned bits = (unsigned)i * 0x9e3779b9u + seed;
    float total = 0;
    for (int locus = 0; locus < {LOCI}; ++locus) {{
      bits = (bits ^ bits >> 15) * 0x85ebca6bu + 1;
      const int first = locus * {ALLELES} + (bits >> 28), second = locus * {ALLELES} + (bits >> 24 & 15);
      const float a = peaks[first], b = peaks[second];
      float likelihood = 1e-4f;
      for (int share = 1; share <= 40; ++share) {{  // the stranger's part of the mixture is unknown
        const float off_a = a - share / 40.f, off_b = b - share / 40.f;
        likelihood += __expf(-20 * (off_a * off_a + off_b * off_b)) / 40;
      }}
      total += __log10f(likelihood);
    }}
    score = total;
    """,
    "score_strangers",
)

rng = np.random.default_rng(0)
heights = rng.random((EXHIBITS, LOCI, ALLELES), np.float32)
heights[rng.random(heights.shape) > 0.3] = 0

casebook.begin()
exhibits, ranks = cp.asarray(heights), cp.asarray(STRANGERS - STRANGERS // ONE_IN)
scores = cp.empty(STRANGERS, cp.float32)

thresholds = []
for number, peaks in enumerate(exhibits):
    with casebook.step():
        score_strangers(peaks, np.uint32(number), scores)
        scores.sort()
        thresholds.append(scores[ranks].get())
for odds, threshold in zip(ONE_IN, np.median(thresholds, axis=0), strict=True):
    print(f"one stranger in {odds} scores above {threshold:.1f}")
casebook.report(warm_up=3)
