// Looks for the ball in a goal-line camera's frames, while the video referee loads clips to review on the same GPU.
#include <atomic>
#include <thread>

#include "casebook.cuh"

constexpr int kWidth = 2048, kHeight = 1024, kPixels = kWidth * kHeight, kRadius = 6, kFrames = 600;
constexpr size_t kClipBytes = size_t{512} << 20, kPieceBytes = size_t{4} << 20;
constexpr auto kPeriod = std::chrono::milliseconds(2), kBetweenClips = std::chrono::milliseconds(50);

__global__ void find_ball(const unsigned char* frame, unsigned long long* best) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x < kRadius || x >= kWidth - kRadius || y < kRadius || y >= kHeight - kRadius) return;
  unsigned long long light = 0;
  for (int dy = -kRadius; dy <= kRadius; ++dy) {
    for (int dx = -kRadius; dx <= kRadius; ++dx) light += frame[(y + dy) * kWidth + x + dx];
  }
  if (light > 20000) atomicMax(best, light << 32 | (y * kWidth + x));
}

void load_clips(unsigned char* viewer, const unsigned char* recorder, size_t piece, const std::atomic<bool>& playing) {
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  while (playing) {
    std::this_thread::sleep_for(kBetweenClips);
    for (size_t at = 0; at < kClipBytes; at += piece) {
      casebook::check(cudaMemcpyAsync(viewer + at, recorder + at, piece, cudaMemcpyHostToDevice, stream));  // the fault
      casebook::check(cudaStreamSynchronize(stream));
    }
  }
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  auto* camera = casebook::pinned_array<unsigned char>(kPixels);
  for (int y = 500; y < 516; ++y) std::memset(camera + y * kWidth + 900, 240, 16);
  auto* frame = casebook::device_array<unsigned char>(kPixels);
  auto* best = casebook::device_array<unsigned long long>(kFrames);
  auto* track = casebook::pinned_array<unsigned long long>(kFrames);
  int lowest, highest;
  casebook::check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  cudaStream_t live;
  casebook::check(cudaStreamCreateWithPriority(&live, cudaStreamNonBlocking, highest));
  std::atomic<bool> playing = true;
  std::thread referee(load_clips, casebook::device_array<unsigned char>(kClipBytes),
                      casebook::pinned_array<unsigned char>(kClipBytes), fixed ? kPieceBytes : kClipBytes,
                      std::cref(playing));

  const auto kick_off = casebook::Clock::now();
  for (int number = 0; number < kFrames; ++number) {
    std::this_thread::sleep_until(kick_off + number * kPeriod);
    const casebook::Step step;
    casebook::check(cudaMemcpyAsync(frame, camera, kPixels, cudaMemcpyHostToDevice, live));
    find_ball<<<dim3(kWidth / 256, kHeight), 256, 0, live>>>(frame, best + number);
    casebook::check(cudaMemcpyAsync(track + number, best + number, sizeof *best, cudaMemcpyDeviceToHost, live));
    casebook::check(cudaStreamSynchronize(live));
  }
  playing = false;
  referee.join();
  return casebook::report(10);
}
