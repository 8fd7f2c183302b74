// Draws the clouds of a gliding simulator 60 times a second, and hands each frame to the display.
#include <cmath>
#include <thread>

#include "casebook.cuh"

constexpr int kWidth = 1920, kHeight = 1080, kRays = 20, kSamples = 96, kFrames = 130;

__device__ float vapour(float x, float y, float z) {
  const float billow = __sinf(0.9f * x + __sinf(1.3f * z)) * __sinf(0.7f * z + 1.1f * y);
  return __saturatef(billow - 0.2f * fabsf(y - 3.f));
}

__global__ void draw(float3 glider, float bank, uchar4* frame) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  float white = 0.f;
  for (int ray = 0; ray < kRays; ++ray) {
    const float u = (column + ray % 5 * 0.2f - kWidth / 2) / kHeight;
    const float v = (kHeight / 2 - row + ray / 5 * 0.25f) / kHeight;
    const float right = u * cosf(bank) - v * sinf(bank), up = u * sinf(bank) + v * cosf(bank);
    float clear = 1.f;
    for (int sample = 0; sample < kSamples; ++sample) {
      const float depth = 0.15f * (sample + ray * (1.f / kRays));
      clear *= __expf(-0.2f * vapour(glider.x + right * depth, glider.y + up * depth, glider.z + depth));
    }
    white += (1.f - clear) / kRays;
  }
  frame[row * kWidth + column] = make_uchar4(90 + 160 * white, 150 + 100 * white, 250, 255);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  uchar4* frame = casebook::device_array<uchar4>(kWidth * kHeight);
  uchar4* display = casebook::pinned_array<uchar4>(kWidth * kHeight);
  float3 glider = {0.f, 2.f, 0.f};
  auto due = casebook::Clock::now();
  for (int number = 0; number < kFrames; ++number) {
    due += std::chrono::microseconds(16'667);
    std::this_thread::sleep_until(due);
    const casebook::Step step;
    const float bank = 0.4f * std::sin(0.05f * number);
    glider = {glider.x + 0.05f * bank, glider.y - 0.001f, glider.z + 0.04f};
    draw<<<dim3(kWidth / 32, kHeight / 8), dim3(32, 8)>>>(glider, bank, frame);
    casebook::check(cudaMemcpy(display, frame, kWidth * kHeight * sizeof(uchar4), cudaMemcpyDeviceToHost));
  }
  return casebook::report(5);
}
