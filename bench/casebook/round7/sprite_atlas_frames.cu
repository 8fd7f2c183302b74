// Draws a side-scroller at 60 frames a second, after putting each animated sprite's next pose into the atlas.
#include <nvtx3/nvToolsExt.h>

#include <thread>

#include "casebook.cuh"

constexpr int kAtlas = 1024, kSprite = 64, kActors = 4, kPoses = 12, kWidth = 2560, kHeight = 1440, kFrames = 90;
constexpr size_t kRowBytes = kSprite * sizeof(uchar4), kAtlasPitch = kAtlas * sizeof(uchar4);

__global__ void compose(const uchar4* atlas, int scroll, uchar4* screen) {
  const int x = blockIdx.x * 256 + threadIdx.x, y = blockIdx.y;
  float3 colour = {90.f, 140.f, 220.f};
  for (int layer = 1; layer <= 6; ++layer) {
    const uchar4 texel = atlas[(y + 100 * layer) % kAtlas * kAtlas + (x + scroll * layer) % kAtlas];
    const float alpha = texel.w * (1.f / 255);
    colour.x += alpha * (texel.x - colour.x);
    colour.y += alpha * (texel.y - colour.y);
    colour.z += alpha * (texel.z - colour.z);
  }
  screen[y * kWidth + x] = make_uchar4(colour.x, colour.y, colour.z, 255);
}

void blit(uchar4* corner, const uchar4* pose, bool whole, cudaStream_t stream) {
  if (whole) {
    cudaMemcpy2DAsync(corner, kAtlasPitch, pose, kRowBytes, kRowBytes, kSprite, cudaMemcpyHostToDevice, stream);
    return;
  }
  for (int row = 0; row < kSprite; ++row) {                                                              // the fault
    cudaMemcpyAsync(corner + row * kAtlas, pose + row * kSprite, kRowBytes, cudaMemcpyDefault, stream);  // the fault
  }
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  uchar4* atlas = casebook::device_array<uchar4>(kAtlas * kAtlas);
  uchar4* screen = casebook::device_array<uchar4>(kWidth * kHeight);
  uchar4* poses = casebook::pinned_array<uchar4>(kActors * kPoses * kSprite * kSprite);
  for (int i = 0; i < kActors * kPoses * kSprite * kSprite; ++i) poses[i] = make_uchar4(i, i >> 4, i >> 8, 200);
  cudaStream_t stream = nullptr;
  casebook::check(cudaStreamCreate(&stream));

  auto vsync = casebook::Clock::now();
  for (int frame = 0; frame < kFrames; ++frame) {
    std::this_thread::sleep_until(vsync += std::chrono::microseconds(16667));
    const casebook::Step step;
    nvtxRangePushA("frame");
    for (int actor = 0; actor < kActors; ++actor) {
      const uchar4* pose = poses + (actor * kPoses + frame % kPoses) * kSprite * kSprite;
      blit(atlas + actor * kSprite, pose, fixed, stream);  // the fault
    }
    compose<<<dim3(kWidth / 256, kHeight), 256, 0, stream>>>(atlas, frame, screen);
    casebook::check(cudaStreamSynchronize(stream));
    nvtxRangePop();
  }
  return casebook::report(5);
}
