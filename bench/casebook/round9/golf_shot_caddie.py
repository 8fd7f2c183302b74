# mypy: ignore-errors
"""Tells golfers their chance of hitting the green, by flying millions of slightly different shots for each question."""

import queue
import random
import threading
import time

import casebook
import cupy as cp
import numpy as np

casebook.begin()
SHOTS, GOLFERS, QUESTIONS_EACH = 1 << 22, 4, 36
fly = cp.ElementwiseKernel(
    "float32 strike, float32 face, float32 speed, float32 loft, float32 wind, float32 distance",
    "float32 on_green",
    """
    const float launch = speed * (1 + 0.03f * strike), dt = 0.006f;
    float x = 0, y = 0, z = 0, vx = launch * cosf(loft), vy = launch * 0.04f * face, vz = launch * sinf(loft);
    for (int tick = 0; tick < 1500 && z >= 0; ++tick) {
      const float ax = vx - wind, air = sqrtf(ax * ax + vy * vy + vz * vz);
      vx -= dt * air * (0.0048f * ax + 0.0035f * vz);
      vy -= dt * air * 0.0048f * vy;
      vz -= dt * (9.81f + air * (0.0048f * vz - 0.0035f * ax));
      x += dt * vx; y += dt * vy; z += dt * vz;
    }
    on_green = (x - distance) * (x - distance) + y * y < 144;
    """,
    "fly",
)
strikes, faces = cp.asarray(np.random.default_rng(0).standard_normal((2, SHOTS), np.float32))
questions = queue.SimpleQueue()


def chance_of_green(shot):
    return float(fly(strikes, faces, *map(np.float32, shot)).sum()) / SHOTS


def golfer(seed):
    whim = random.Random(seed)
    for _ in range(QUESTIONS_EACH):
        time.sleep(whim.uniform(0.01, 0.07))
        questions.put((whim.uniform(48, 54), whim.uniform(0.28, 0.34), whim.uniform(-4, 4), whim.uniform(130, 160)))


chance_of_green((50, 0.3, 0, 145))
for seed in range(GOLFERS):
    threading.Thread(target=golfer, args=(seed,)).start()
chances = []
for _ in range(GOLFERS * QUESTIONS_EACH):
    shot = questions.get()
    with casebook.step():
        chances.append(chance_of_green(shot))
print(f"{np.mean(chances):.0%} of the shots would find the green")
casebook.report(warm_up=4)
