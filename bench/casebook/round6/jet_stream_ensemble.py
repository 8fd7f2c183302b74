# mypy: ignore-errors
"""Advances an ensemble of barotropic flows with a spectral model, and tracks how far its members drift apart."""

import casebook
import jax
import jax.numpy as jnp

casebook.begin()
MEMBERS, SIDE, STEPS, OUTPUT_EVERY, DT, BETA = 4, 2048, 560, 40, 2e-4, 8.0


def wavenumbers():
    return jnp.fft.rfftfreq(SIDE, 1 / SIDE)[None, :], jnp.fft.fftfreq(SIDE, 1 / SIDE)[:, None]


def to_grid(spectrum):
    return jnp.fft.irfft2(spectrum, s=(SIDE, SIDE))


@jax.jit
def analysis(key):
    kx, ky = wavenumbers()
    noise = jax.random.normal(key, (MEMBERS, SIDE, SIDE))
    return 200 * jnp.fft.rfft2(noise[0] + 0.01 * noise) * jnp.exp(-(kx**2 + ky**2) / 200)


def advance(vorticity):
    kx, ky = wavenumbers()
    k_squared = kx**2 + ky**2
    flow = -vorticity / jnp.maximum(k_squared, 1)
    u, v = to_grid(-1j * ky * flow), to_grid(1j * kx * flow)
    advection = u * to_grid(1j * kx * vorticity) + v * to_grid(1j * ky * vorticity)
    tendency = -jnp.fft.rfft2(advection) - BETA * 1j * kx * flow
    return (vorticity + DT * tendency) * jnp.exp(-((k_squared / (SIDE / 4) ** 2) ** 2))


@jax.jit
def spread(vorticity):
    return to_grid(vorticity).std(axis=0).mean()


def wait():
    jax.block_until_ready((state, spreads))


advance_in_place = jax.jit(advance, donate_argnums=0)
state = analysis(jax.random.key(0))
spreads = []
for number in casebook.run_ahead(STEPS, warm_up=5, wait=wait):
    state = advance_in_place(state)
    if number % OUTPUT_EVERY == 0:
        spreads.append(spread(state))
