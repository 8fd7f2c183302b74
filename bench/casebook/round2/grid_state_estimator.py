# mypy: ignore-errors
"""Updates an ensemble estimate of a power grid's state each time that the meters report, 40 times a second."""

import time

import casebook
import torch

casebook.begin()
STATES, MEMBERS, METERS = 8192, 2048, 2048
PERIOD = 0.025

dynamics = torch.randn(STATES, STATES, device="cuda") / STATES
observe = torch.randn(METERS, STATES, device="cuda") / STATES
gain = torch.randn(STATES, METERS, device="cuda") / METERS
ensemble = torch.randn(STATES, MEMBERS, device="cuda")
readings = torch.zeros(METERS, 1, pin_memory=True)
estimate = torch.zeros(STATES, pin_memory=True)

due = time.monotonic()
for _ in range(32):
    casebook.sleep_until(due)
    due = max(due, time.monotonic() - PERIOD) + PERIOD
    with casebook.step():
        measured = readings.to("cuda", non_blocking=True)
        forecast = dynamics @ ensemble
        ensemble = torch.addmm(forecast, gain, measured - observe @ forecast)
        estimate.copy_(ensemble.mean(1), non_blocking=True)
        torch.cuda.synchronize()
casebook.report(warm_up=3)
