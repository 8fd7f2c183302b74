# mypy: ignore-errors
"""Computes the frames of a lesson's animation, in which a cold cluster of stars collapses and rebounds."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

casebook.begin()
FRAMES, SUBSTEPS, STARS, INTERVAL, SOFTENING = 70, 12, 24_576, 4e-3, 1e-3
rng = np.random.default_rng(0)
positions = jax.device_put(rng.standard_normal((3, STARS), dtype=np.float32))
velocities = jax.device_put(0.1 * rng.standard_normal((3, STARS), dtype=np.float32))


def gravity(positions):
    offsets = [axis[None, :] - axis[:, None] for axis in positions]
    strength = jax.lax.rsqrt(sum(offset * offset for offset in offsets) + SOFTENING) ** 3
    return jnp.stack([(offset * strength).mean(axis=1) for offset in offsets])


@jax.jit
def next_frame(positions, velocities):
    def leapfrog(state, _):
        positions, velocities = state
        halfway = positions + INTERVAL / 2 * velocities
        velocities = velocities + INTERVAL * gravity(halfway)
        return (halfway + INTERVAL / 2 * velocities, velocities), None

    (positions, velocities), _ = jax.lax.scan(leapfrog, (positions, velocities), length=SUBSTEPS)
    return positions, velocities, positions[:2].astype(jnp.float16)


def wait():
    jax.block_until_ready(positions)


animation, pending = [], None
for _ in casebook.run_ahead(FRAMES, warm_up=3, wait=wait):
    positions, velocities, on_screen = next_frame(positions, velocities)
    on_screen.copy_to_host_async()
    if pending is not None:
        animation.append(np.array(pending))
    pending = on_screen
animation.append(np.array(pending))
