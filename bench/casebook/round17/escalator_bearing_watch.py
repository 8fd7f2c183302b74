# mypy: ignore-errors
"""Listens for worn bearings in a metro line's escalators, by the envelope spectra of their vibration."""

import time

import casebook
import cupy as cp
import cupyx
import numpy as np

casebook.begin()
ROUNDS, PERIOD_S, SENSORS, SAMPLES, BANDS, PASSES = 110, 0.025, 48, 65_536, 16, 4
recordings = cupyx.empty_pinned((4, SENSORS, SAMPLES), dtype=np.int16)
recordings[:] = np.random.default_rng(0).integers(-2000, 2000, recordings.shape, dtype=np.int16)
centres = np.linspace(0.02, 0.45, PASSES * BANDS).reshape(PASSES, BANDS, 1)
# Only positive frequencies pass, so each band comes back as an analytic signal.
banks = cp.asarray(np.exp(-(((np.fft.fftfreq(SAMPLES) - centres) / 0.005) ** 2)).astype(np.float32))
samples = cp.empty((SENSORS, SAMPLES), dtype=cp.int16)
stream = cp.cuda.Stream(non_blocking=True)
cp.cuda.Device().synchronize()


def loudest_knocks(recording):
    with stream:
        samples.set(recording, stream=stream)
        spectra = cp.fft.fft(samples.astype(cp.complex64))[:, None]
        peaks = []
        for bank in banks:
            envelopes = cp.abs(cp.fft.ifft(spectra * bank))
            peaks.append(cp.abs(cp.fft.rfft(envelopes)[..., 8:2056]).max(axis=2))
        return cp.concatenate(peaks, axis=1).get()


for recording in recordings:
    baseline = loudest_knocks(recording)

call_outs = set()
opening = time.monotonic()
for number in range(ROUNDS):
    casebook.sleep_until(opening + number * PERIOD_S)
    with casebook.step():
        worn = (loudest_knocks(recordings[number % len(recordings)]) > 2 * baseline).any(axis=1)
        call_outs.update(np.flatnonzero(worn).tolist())
casebook.report(warm_up=3)
