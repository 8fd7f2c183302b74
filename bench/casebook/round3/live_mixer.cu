// Filters a block of audio every 2 ms, while another thread loads banks of samples for the scenes to come.
#include <atomic>
#include <thread>

#include "casebook.cuh"

constexpr int kSamples = 1024 * 96, kTaps = 512;
constexpr size_t kBankBytes = 192 << 20;

__global__ void reverb(const float* dry, const float* taps, float* wet) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < kTaps; ++k) sum += taps[k] * dry[i + k];
  wet[i] = sum;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* block = casebook::pinned_array<float>(kSamples);
  float* dry = casebook::device_array<float>(kSamples + kTaps);
  float* wet = casebook::device_array<float>(kSamples);
  float* taps = casebook::device_array<float>(kTaps);
  char* library = casebook::pinned_array<char>(kBankBytes);
  char* bank = casebook::device_array<char>(kBankBytes);
  cudaStream_t audio, loading;
  cudaStreamCreateWithFlags(&audio, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&loading, cudaStreamNonBlocking);

  std::atomic<bool> playing = true;
  std::thread loader([&] {
    const size_t piece = fixed ? 2 << 20 : kBankBytes;
    while (playing) {
      std::this_thread::sleep_for(std::chrono::milliseconds(45));
      for (size_t done = 0; done < kBankBytes; done += piece) {
        cudaMemcpyAsync(bank + done, library + done, piece, cudaMemcpyHostToDevice, loading);  // the fault
        cudaStreamSynchronize(loading);
      }
    }
  });
  auto due = casebook::Clock::now();
  for (int played = 0; played < 350; ++played) {
    std::this_thread::sleep_until(due += std::chrono::milliseconds(2));
    const casebook::Step step;
    cudaMemcpyAsync(dry + kTaps, block, kSamples * sizeof(float), cudaMemcpyHostToDevice, audio);
    reverb<<<kSamples / 256, 256, 0, audio>>>(dry, taps, wet);
    cudaMemcpyAsync(block, wet, kSamples * sizeof(float), cudaMemcpyDeviceToHost, audio);
    cudaStreamSynchronize(audio);
  }
  playing = false;
  loader.join();
  return casebook::report(10);
}
