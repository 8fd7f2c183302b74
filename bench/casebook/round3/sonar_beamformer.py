# mypy: ignore-errors
"""Forms beams from each ping of a sonar array, and reports the strongest bearing. Pings arrive through a queue."""

import queue
import threading
import time

import casebook
import cupy as cp
import cupyx

casebook.begin()
HYDROPHONES, BEAMS, SAMPLES, PINGS = 256, 4096, 2048, 45
delay_and_sum = cp.ElementwiseKernel(
    "raw float32 echo, int32 hydrophones, int32 samples",
    "float32 power",
    """
    const float slope = (i / samples) * 5e-4f;
    float sum = 0;
    for (int h = 0; h < hydrophones; ++h) sum += echo[h * samples + (int(i) + int(h * slope)) % samples];
    power = sum * sum;
    """,
    "delay_and_sum",
)
received = cupyx.zeros_pinned((HYDROPHONES, SAMPLES), "float32")
echo = cp.empty((HYDROPHONES, SAMPLES), cp.float32)
power = cp.empty((BEAMS, SAMPLES), cp.float32)
energy = cupyx.zeros_pinned(BEAMS, "float32")
pings = queue.Queue()


def strongest_bearing():
    with casebook.step():
        echo.set(received)
        delay_and_sum(echo, HYDROPHONES, SAMPLES, power)
        return power.sum(axis=1).get(out=energy).argmax()


def transducer():
    start = time.monotonic()
    for ping in range(1, PINGS + 1):
        casebook.sleep_until(start + 0.015 * ping)
        pings.put(ping)


bearings = [strongest_bearing() for _ in range(2)]
threading.Thread(target=transducer).start()
for _ in range(PINGS):
    pings.get()
    bearings.append(strongest_bearing())
casebook.report(warm_up=2)
