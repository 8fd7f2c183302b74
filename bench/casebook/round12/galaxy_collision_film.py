# mypy: ignore-errors
"""Simulates two colliding galaxies, and keeps the stars' positions for a science museum's film."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

casebook.begin()
STARS, FRAMES, SUBSTEPS, DT, SOFTENING = 20480, 110, 8, 2e-3, 1e-2
rng = np.random.default_rng(7)
side = np.where(np.arange(STARS) < STARS // 2, -1.0, 1.0)
disc = rng.standard_normal((3, STARS)) * np.array([[1.0], [1.0], [0.1]])
spin = 0.3 * np.stack([-disc[1], disc[0], np.zeros(STARS)])
position = jnp.asarray((disc + np.outer([4.0, 1.0, 0.0], side)).astype(np.float32))
velocity = jnp.asarray((spin - np.outer([0.5, 0.0, 0.0], side)).astype(np.float32))


def gravity(position):
    offsets = [axis[None, :] - axis[:, None] for axis in position]
    pull = jax.lax.rsqrt(sum(offset * offset for offset in offsets) + SOFTENING) ** 3
    return jnp.stack([(offset * pull).mean(1) for offset in offsets])


@jax.jit
def advance(position, velocity):
    def leapfrog(_, state):
        velocity = state[1] + DT * gravity(state[0])
        return state[0] + DT * velocity, velocity

    return jax.lax.fori_loop(0, SUBSTEPS, leapfrog, (position, velocity))


def wait():
    position.block_until_ready()


film = []
for _ in casebook.run_ahead(FRAMES, warm_up=4, wait=wait):
    shown = position
    position, velocity = advance(position, velocity)
    position.copy_to_host_async()
    film.append(np.asarray(shown))  # one frame behind, so that the GPU always has work
