# mypy: ignore-errors
"""Evolves a wave packet in a trap by the split-step Fourier method, and samples its centre as it goes."""

import casebook
import cupy as cp
import numpy as np

casebook.begin()
SIDE, DT = 8192, 1e-3
axis = np.linspace(-8, 8, SIDE)
wavenumber = 2 * np.pi * np.fft.fftfreq(SIDE, axis[1] - axis[0])


def on_plane(profile):
    """The factors are separable, so only one line of each is worked out on the host."""
    line = cp.asarray(profile.astype(np.complex64))
    return line[:, None] * line[None, :]


psi = on_plane(np.exp(-((axis - 1) ** 2)))
potential = on_plane(np.exp(-0.5j * DT * axis**2))
kinetic = on_plane(np.exp(-0.5j * DT * wavenumber**2))

centre = []
for step in casebook.run_ahead(120, warm_up=3, wait=cp.cuda.Device().synchronize):
    psi *= potential
    psi = cp.fft.fft2(psi)
    psi *= kinetic
    psi = cp.fft.ifft2(psi)
    if step % 10 == 0:
        centre.append(complex(psi[SIDE // 2, SIDE // 2]))
