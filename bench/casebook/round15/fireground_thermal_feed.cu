// Sharpens a fire crew's thermal video, while another thread forecasts how hot each room will get.
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <thread>

#include "casebook.cuh"

constexpr int kWidth = 1280, kPixels = kWidth * 1024, kFrames = 300, kScenarios = 4096, kTicks = 600000;

__global__ void sharpen(const unsigned short* heat, unsigned char* view) {
  const int pixel = blockIdx.x * blockDim.x + threadIdx.x;
  float around = 0;
  for (int dy = -12; dy <= 12; ++dy)
    for (int dx = -12; dx <= 12; ++dx) around += heat[min(max(pixel + dy * kWidth + dx, 0), kPixels - 1)];
  view[pixel] = 255 * __saturatef(0.5f + (heat[pixel] - around / 625) / 2048);
}

__global__ void forecast(float* ceiling, int ticks) {
  const int scenario = blockIdx.x * blockDim.x + threadIdx.x;
  float kelvin = 300 + 0.01f * scenario;
  for (int tick = 0; tick < ticks; ++tick) kelvin += 1e-3f * (9 * __expf(-900 / kelvin) - 0.004f * (kelvin - 290));
  ceiling[scenario] = kelvin;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  auto* camera = casebook::pinned_array<unsigned short>(kPixels);
  auto* screen = casebook::pinned_array<unsigned char>(kPixels);
  auto* heat = casebook::device_array<unsigned short>(kPixels);
  auto* view = casebook::device_array<unsigned char>(kPixels);
  float* ceiling = casebook::device_array<float>(kScenarios);
  cudaStream_t video, model;
  casebook::check(cudaStreamCreateWithFlags(&video, cudaStreamNonBlocking));
  casebook::check(cudaStreamCreateWithFlags(&model, cudaStreamNonBlocking));
  sharpen<<<kPixels / 256, 256, 0, video>>>(heat, view);  // so that both kernels are loaded before the first frame
  forecast<<<kScenarios / 128, 128, 0, model>>>(ceiling, 1);
  casebook::check(cudaDeviceSynchronize());

  std::atomic<bool> on_scene{true};
  std::thread forecaster([&] {
    while (on_scene) {
      forecast<<<kScenarios / 128, 128, 0, model>>>(ceiling, kTicks);
      casebook::check(cudaStreamSynchronize(model));
      std::this_thread::sleep_for(std::chrono::milliseconds(220));
    }
  });
  const auto start = casebook::Clock::now();
  for (int frame = 0; frame < kFrames; ++frame) {
    camera[frame * 4001] = 9000;
    std::this_thread::sleep_until(start + frame * std::chrono::microseconds(8333));
    const casebook::Step step;
    nvtxRangePushA("frame");
    casebook::check(cudaMemcpyAsync(heat, camera, kPixels * sizeof *heat, cudaMemcpyHostToDevice, video));
    sharpen<<<kPixels / 256, 256, 0, video>>>(heat, view);
    casebook::check(cudaMemcpyAsync(screen, view, kPixels, cudaMemcpyDeviceToHost, video));
    casebook::check(fixed ? cudaStreamSynchronize(video) : cudaDeviceSynchronize());  // the fault
    nvtxRangePop();
  }
  on_scene = false;
  forecaster.join();
  return casebook::report(10);
}
