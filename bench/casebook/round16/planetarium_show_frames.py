# mypy: ignore-errors
"""Renders a planetarium's flight through a star field, with the checksum of each frame that the dome's player wants."""

import hashlib

import casebook
import cupy as cp
import cupyx
import numpy as np

fixed = casebook.begin()
FRAMES, SIDE, STARS = 150, 1024, 16_384
render = cp.RawKernel(
    """
    extern "C" __global__ void render(const float4* stars, int count, float zoom, uchar4* frame) {
      const int column = blockIdx.x * blockDim.x + threadIdx.x, side = gridDim.y;
      const float x = (2.0f * column / side - 1) / zoom, y = (2.0f * blockIdx.y / side - 1) / zoom;
      float red = 0, blue = 0;
      for (int i = 0; i < count; ++i) {
        const float4 star = stars[i];
        const float dx = x - star.x, dy = y - star.y, glow = __expf(-9e4f * (dx * dx + dy * dy));
        red += glow * fabsf(star.z);
        blue += glow * fabsf(star.w);
      }
      red = 255 * __saturatef(red), blue = 255 * __saturatef(blue);
      frame[blockIdx.y * side + column] = make_uchar4(red, (red + blue) / 2, blue, 255);
    }
    """,
    "render",
)
stars = cp.asarray(np.random.default_rng(0).uniform(-1, 1, (STARS, 4)).astype(np.float32))
canvas = cp.empty((SIDE, SIDE, 4), dtype=cp.uint8)
frames = [cupyx.empty_pinned(canvas.shape, dtype=np.uint8) for _ in range(2)]
stream = cp.cuda.Stream(non_blocking=True)
cp.cuda.Device().synchronize()


def start(number):
    render((SIDE // 256, SIDE), (256,), (stars, np.int32(STARS), np.float32(1 + 0.01 * number), canvas))
    canvas.get(stream=stream, out=frames[number % 2], blocking=False)


manifest = []
with stream:
    if fixed:
        start(0)
    for number in casebook.run_ahead(FRAMES, warm_up=4, wait=stream.synchronize):
        if not fixed:
            start(number)
        stream.synchronize()  # the fault
        if fixed and number + 1 < FRAMES:
            start(number + 1)
        manifest.append(hashlib.md5(frames[number % 2], usedforsecurity=False).hexdigest())  # the fault
