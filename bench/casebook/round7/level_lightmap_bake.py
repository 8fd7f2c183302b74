# mypy: ignore-errors
"""Bakes the ambient light of a game level page by page, while a second thread files the finished pages."""

import queue
import threading
import zlib

import casebook
import cupy as cp
import cupyx
import numpy as np

SOURCE = r"""
extern "C" __global__ void bake(int page, unsigned char* light) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = 0.01f * (i % 1024) + page % 16, y = 0.01f * (i / 1024) + page / 16;
  const float ground = __sinf(x) * __cosf(y);
  float sky = 0.f;
  for (int ray = 0; ray < 128; ++ray) {
    const float east = 0.03f * __cosf(0.0491f * ray), north = 0.03f * __sinf(0.0491f * ray);
    float horizon = 0.f;
    for (int reach = 1; reach <= 64; ++reach) {
      const float rise = __sinf(x + east * reach) * __cosf(y + north * reach) - ground;
      horizon = fmaxf(horizon, __fdividef(rise, 0.03f * reach));
    }
    sky += rsqrtf(1.f + horizon * horizon);
  }
  light[i] = sky * (255.f / 128);
}
"""

casebook.begin()
TEXELS, PAGES = 1024 * 1024, 220
bake = cp.RawKernel(SOURCE, "bake")
stream = cp.cuda.Stream(non_blocking=True)
light = cp.empty(TEXELS, cp.uint8)
free, baked, checksums = queue.Queue(), queue.Queue(), []
for _ in range(3):
    free.put((cupyx.empty_pinned(TEXELS, np.uint8), cp.cuda.Event(block=True, disable_timing=True)))


def file_pages():
    for _ in range(PAGES):
        texels, arrived = baked.get()
        arrived.synchronize()
        checksums.append(zlib.crc32(texels))
        free.put((texels, arrived))
        baked.task_done()


filer = threading.Thread(target=file_pages, daemon=True)
filer.start()
with stream:
    for page in casebook.run_ahead(PAGES, warm_up=6, wait=baked.join):
        texels, arrived = free.get()
        bake((TEXELS // 256,), (256,), (np.int32(page), light))
        light.get(stream=stream, out=texels, blocking=False)
        arrived.record(stream)
        baked.put((texels, arrived))
filer.join()
