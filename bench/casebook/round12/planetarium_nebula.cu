// Renders a flight through a nebula for a planetarium's dome, at 60 frames a second.
#include <thread>

#include "casebook.cuh"

constexpr int kSide = 4096, kSamples = 192, kFrames = 150;

__global__ void march(float travelled, float2* glow) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  const float u = 2.0f * column / kSide - 1, v = 2.0f * row / kSide - 1;
  // A stereographic projection, which is what the dome's lens undoes.
  const float scale = 2 / (1 + u * u + v * v);
  const float3 ray = {u * scale, v * scale, scale - 1};
  float hydrogen = 0, oxygen = 0, clarity = 1;
  for (int sample = 0; sample < kSamples; ++sample) {
    const float x = 0.05f * sample * ray.x, y = 0.05f * sample * ray.y, z = 0.05f * sample * ray.z + travelled;
    const float gas = fmaxf(0, __sinf(x + __cosf(1.7f * z)) * __cosf(y + __sinf(2.3f * x)));
    hydrogen += clarity * gas;
    oxygen += clarity * gas * gas;
    clarity *= __expf(-0.04f * gas);
  }
  glow[row * kSide + column] = {hydrogen, oxygen};
}

__global__ void develop(const float2* glow, uchar4* dome) {
  const int pixel = blockIdx.x * blockDim.x + threadIdx.x;
  const auto level = [](float light) { return static_cast<unsigned char>(255 * light / (light + 8)); };
  const float2 light = glow[pixel];
  dome[pixel] = make_uchar4(level(light.x), level(0.7f * light.y), level(light.y), 255);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float2* glow = casebook::device_array<float2>(kSide * kSide);
  // The projectors scan out of one image while the other is drawn.
  uchar4* domes[2] = {casebook::device_array<uchar4>(kSide * kSide), casebook::device_array<uchar4>(kSide * kSide)};
  const auto draw = [&](int frame) {
    march<<<dim3(kSide / 16, kSide / 16), dim3(16, 16)>>>(0.01f * frame, glow);
    develop<<<kSide * kSide / 256, 256>>>(glow, domes[frame % 2]);
    casebook::check(cudaDeviceSynchronize());
  };

  draw(0);
  const auto show_began = casebook::Clock::now();
  for (int frame = 1; frame <= kFrames; ++frame) {
    std::this_thread::sleep_until(show_began + frame * std::chrono::microseconds(16667));
    const casebook::Step step;
    draw(frame);
  }
  return casebook::report(3);
}
