// host-stall: the GPU waits while the host fetches each batch. The fix fetches ahead, on other threads.
#include <chrono>
#include <deque>
#include <future>
#include <thread>

#include "example.cuh"

// Stands for reading from a disk or a network. Returns the work that the batch needs.
int fetch_batch() {
  std::this_thread::sleep_for(std::chrono::milliseconds(4));  // the fault
  return 100000;
}

int main(int argc, char** argv) {
  const bool fixed = wants_fix(argc, argv);
  constexpr size_t batches_ahead = 16;
  const int grid = full_grid();
  float* values = device_floats(grid * block_size);
  const cudaStream_t stream = new_stream();

  std::deque<std::future<int>> coming;
  for (int step = 0; step < 60; ++step) {
    const Range range("step");
    int rounds = 0;
    if (fixed) {
      while (coming.size() < batches_ahead) coming.push_back(std::async(std::launch::async, fetch_batch));
      rounds = coming.front().get();
      coming.pop_front();
    } else {
      const Range fetching("fetch");
      rounds = fetch_batch();
    }
    relax<<<grid, block_size, 0, stream>>>(values, rounds);
  }
  check(cudaStreamSynchronize(stream));
}
