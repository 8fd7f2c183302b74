# mypy: ignore-errors
"""Maps the mottle in scans of solid print: first the pattern of the scanner itself, then the press's at four scales."""

import casebook
import cupy as cp
import numpy as np

casebook.begin()
BLANKS, STACKS, SHEETS, ROWS, COLUMNS = 12, 130, 8, 4096, 2048
scan = cp.ElementwiseKernel(
    "uint32 stack, float32 inked",
    "float32 grey",
    """
    unsigned int grain = ((unsigned int)i + stack * 40503u) * 2654435761u;
    grain = (grain ^ grain >> 15) * 2246822519u;
    grey = 0.9f - 0.6f * inked + (grain >> 8) * 3e-9f;
    """,
    "simulated_scan",
)
add_energy = cp.ElementwiseKernel("float32 ripple", "float32 energy", "energy += ripple * ripple", "add_energy")
radius = np.hypot(np.fft.fftfreq(ROWS)[:, None], np.fft.rfftfreq(COLUMNS))
bands = [cp.asarray(((radius >= low) & (radius < 2 * low)).astype(np.float32)) for low in (0.01, 0.02, 0.04, 0.08)]
sheets = cp.empty((SHEETS, ROWS, COLUMNS), dtype=cp.float32)
scanner = cp.zeros_like(sheets)
mottle = [cp.zeros_like(sheets) for _ in bands]

for blank in range(BLANKS):
    scan(np.uint32(blank), np.float32(0), sheets)
    scanner += sheets
scanner /= np.float32(BLANKS)

for stack in casebook.run_ahead(STACKS, warm_up=4, wait=cp.cuda.Device().synchronize):
    scan(np.uint32(BLANKS + stack), np.float32(1), sheets)
    spectra = cp.fft.rfft2(sheets / scanner, norm="forward")
    for band, energy in zip(bands, mottle, strict=True):
        add_energy(cp.fft.irfft2(spectra * band, s=(ROWS, COLUMNS), norm="forward"), energy)
