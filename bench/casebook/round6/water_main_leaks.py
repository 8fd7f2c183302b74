# mypy: ignore-errors
"""Listens to hydrophones on a city's water mains, and locates a burst from its delay between neighbouring sensors."""

import time

import casebook
import torch

fixed = casebook.begin()
SENSORS, SAMPLES, FRAME, BANDS, BLOCKS, PERIOD = 128, 32768, 512, 2048, 95, 0.015
BURSTS, SAMPLES_A_METRE = (38, 39, 71), 4.0
filters = torch.randn(FRAME, BANDS, device="cuda") / FRAME**0.5
quiet = torch.randn(SENSORS, SAMPLES).pin_memory()
burst = quiet.clone().pin_memory()
hiss = 3 * torch.randn(SAMPLES)
burst[40] += hiss
burst[41] += 0.8 * hiss.roll(220)
sound = torch.zeros(SENSORS, SAMPLES, device="cuda")


def loudest():
    bands = sound.view(-1, FRAME) @ filters
    level, sensor = bands.view(SENSORS, -1).std(dim=1).max(dim=0)
    return level.item(), sensor.item()


def locate(sensor):
    spectra = torch.fft.rfft(sound[sensor : sensor + 2], n=2 * SAMPLES)  # the fault
    cross = spectra[1] * spectra[0].conj()  # the fault
    correlation = torch.fft.irfft(cross / (cross.abs() + 1e-6))  # the fault
    return correlation.roll(SAMPLES).argmax().item() - SAMPLES  # the fault


loudest()
if fixed:
    locate(0)
alarms = []
start = time.monotonic()
for block in range(BLOCKS):
    casebook.sleep_until(start + block * PERIOD)
    with casebook.step():
        sound.copy_(burst if block in BURSTS else quiet, non_blocking=True)
        level, sensor = loudest()
        if level > 2:
            alarms.append((sensor, locate(min(sensor, SENSORS - 2)) / SAMPLES_A_METRE))  # the fault
print(f"bursts, by sensor and metres of extra path: {alarms}")
casebook.report(warm_up=5)
