# mypy: ignore-errors
"""Renders each colourway of a herringbone tweed at print resolution, for a mill's lookbook."""

import casebook
import cupy as cp
import cupyx
import numpy as np

fixed = casebook.begin()
COLOURWAYS, SIDE = 90, 4096
weave = cp.ElementwiseKernel(
    "int32 side, uint32 warp, uint32 weft",
    "uint32 pixel",
    """
    const int column = (int)i % side, row = (int)i / side;
    float warp_light = 0, weft_light = 0;
    for (int sample = 0; sample < 36; ++sample) {
      const float x = (column + (sample % 6) / 6.0f) * 0.11f, y = (row + (sample / 6) / 6.0f) * 0.11f;
      const int end = (int)x, pick = (int)y;
      const int twill = (end & 16) ? end + pick : end - pick;
      if (twill & 2) warp_light += __sinf(3.14159f * (x - end));
      else weft_light += __sinf(3.14159f * (y - pick));
    }
    unsigned int colour = 0xff000000u;
    for (int shift = 0; shift < 24; shift += 8) {
      const float level = ((warp >> shift & 255) * warp_light + (weft >> shift & 255) * weft_light) / 36;
      colour |= (unsigned int)level << shift;
    }
    pixel = colour;
    """,
    "weave",
)
yarns = np.random.default_rng(0).integers(1 << 24, size=(COLOURWAYS, 2), dtype=np.uint32)
canvas = cp.empty((SIDE, SIDE), dtype=cp.uint32)
page = cupyx.empty_pinned((SIDE, SIDE), dtype=np.uint32) if fixed else None

thumbnails = []
for warp, weft in yarns:
    with casebook.step():
        weave(np.int32(SIDE), warp, weft, canvas)
        if fixed:
            canvas.get(out=page)
        else:
            page = cp.asnumpy(canvas)  # the fault
        thumbnails.append(page[::64, ::64].copy())
casebook.report(warm_up=4)
