# mypy: ignore-errors
"""Finds where a right whale's upcall begins in each clip that a hydrophone array's trigger cuts out."""

import time

import casebook
import cupy as cp
import numpy as np

HYDROPHONES, RATE, CLIPS, SHORTEST, LONGEST, PADDED = 7, 2000, 56, 20_000, 60_000, 1 << 16
rng = np.random.default_rng(0)
seconds = np.arange(RATE) / RATE
upcall = (np.sin(2 * np.pi * (80 * seconds + 60 * seconds**2)) * np.hanning(RATE)).astype(np.float32)
sea = rng.standard_normal((HYDROPHONES, 1 << 19), np.float32)
for onset in range(5000, sea.shape[1] - RATE, 17_000):
    sea[:, onset : onset + RATE] += 0.5 * upcall

fixed = casebook.begin()
recording, template = cp.asarray(sea), cp.asarray(upcall)


def find_call(clip):
    """Correlates every hydrophone with the call. The template is transformed with them, as the last row."""
    samples = clip.shape[1]
    size = PADDED if fixed else samples + RATE  # the fault
    signals = cp.zeros((HYDROPHONES + 1, size), cp.float32)
    signals[:-1, :samples] = clip
    signals[-1, :RATE] = template
    spectra = cp.fft.rfft(signals)  # the fault
    match = cp.fft.irfft(spectra[:-1] * spectra[-1].conj(), size)  # the fault
    return int(cp.square(match).sum(axis=0)[:samples].argmax())


find_call(recording[:, :LONGEST])
onsets = set()
for _ in range(CLIPS):
    time.sleep(rng.uniform(0.004, 0.02))  # until the trigger fires
    first, samples = int(rng.integers(sea.shape[1] - LONGEST)), int(rng.integers(SHORTEST, LONGEST))
    with casebook.step():
        onsets.add(round((first + find_call(recording[:, first : first + samples])) / RATE))  # the fault
print(f"{len(onsets)} different calls in {CLIPS} clips")
casebook.report(warm_up=3)
