# mypy: ignore-errors
"""Recovers the wavefront of each moulded contact lens from its focal spot, to check the mould for wear."""

import casebook
import jax
import jax.numpy as jnp
import numpy as np

casebook.begin()
TRAYS, LENSES, SIDE, ROUNDS = 70, 8, 1024, 30
axis = np.linspace(-2, 2, SIDE, dtype=np.float32)
radius_squared = jax.device_put(axis[:, None] ** 2 + axis[None, :] ** 2)
defocus = np.random.default_rng(15).uniform(2, 6, (TRAYS, LENSES)).astype(np.float32)


def unit(field):
    return field * jax.lax.rsqrt(field.real**2 + field.imag**2 + 1e-12)


@jax.jit
def phase_errors(radius_squared, defocus):
    """Gerchberg-Saxton: the light must fill the pupil evenly, and also make the spot that the camera sees."""
    pupil = (radius_squared < 1).astype(jnp.float32)
    spot = jnp.abs(jnp.fft.fft2(pupil * jnp.exp(1j * defocus[:, None, None] * radius_squared)))
    design = jnp.broadcast_to(pupil * jnp.exp(4j * radius_squared), spot.shape)

    def refine(_, field):
        return pupil * unit(jnp.fft.ifft2(spot * unit(jnp.fft.fft2(field))))

    field = jax.lax.fori_loop(0, ROUNDS, refine, design)
    error = pupil * jnp.angle(field * jnp.conj(design))
    return jnp.sqrt((error**2).sum(axis=(1, 2)) / pupil.sum())


rejects = 0
for tray in range(TRAYS):
    with casebook.step():
        errors = np.asarray(phase_errors(radius_squared, defocus[tray]))
        rejects += int((errors > 0.9).sum())
casebook.report(warm_up=3)
