# mypy: ignore-errors
"""Scans blocks of telemetry for drift from a running baseline, and keeps the worst score for a progress line."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

fixed = casebook.begin()
ROWS, CHANNELS, BLOCKS = 8192, 4096, 2000
block = np.random.default_rng(0).random((ROWS, CHANNELS), dtype=np.float32)
blocks = [jax.device_put(block + offset) for offset in range(2)]
baseline = jax.device_put(np.zeros(CHANNELS, np.float32))
worst = jax.device_put(np.float32(0))


@jax.jit
def scan(baseline, worst, block):
    level = block.mean(axis=0)
    score = jnp.abs(block - level - baseline).sum(axis=1).max()
    return 0.99 * baseline + 0.01 * level, jnp.maximum(worst, score)


def wait():
    worst.block_until_ready()


progress = ""
for index in casebook.run_ahead(BLOCKS, warm_up=20, wait=wait):
    baseline, worst = scan(baseline, worst, blocks[index % len(blocks)])
    if not fixed or index % 200 == 0:
        progress = f"{index}/{BLOCKS}, worst {float(worst):.1f}"  # the fault
