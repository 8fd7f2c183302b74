# mypy: ignore-errors
"""Integrates a cluster of stars in the field of its heaviest members, and stops if a star escapes."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

casebook.begin()
STARS, SOURCES, DT, SOFTENING = 262144, 4096, 1e-3, 1e-2
rng = np.random.default_rng(0)
position = jax.device_put(rng.standard_normal((3, STARS), dtype=np.float32))
velocity = jax.device_put(0.1 * rng.standard_normal((3, STARS), dtype=np.float32))


@jax.jit
def advance(position, velocity):
    offsets = [axis[None, :SOURCES] - axis[:, None] for axis in position]
    pull = jax.lax.rsqrt(sum(offset * offset for offset in offsets) + SOFTENING) ** 3
    velocity += DT / SOURCES * jnp.stack([(offset * pull).sum(axis=1) for offset in offsets])
    position += DT * velocity
    return position, velocity, jnp.abs(position).max()


for _ in range(45):
    with casebook.step():
        for _ in range(3):
            position, velocity, reach = advance(position, velocity)
        escaped = float(reach) > 100
    if escaped:
        break
casebook.report(warm_up=3)
