// Follows the sludge in a settling tank from the inlet's meter, so that the plant knows what goes over the weir.
#include <nvtx3/nvToolsExt.h>

#include <thread>

#include "casebook.cuh"

constexpr int kLength = 512, kDepth = 128, kCells = kLength * kDepth, kSubsteps = 80, kReadings = 220;
constexpr auto kPeriod = std::chrono::milliseconds(5);

__global__ void feed(float* solids, float load) { solids[threadIdx.x * kLength] = load; }

__device__ float falling(float solids) { return 0.2f * solids * __expf(-0.4f * solids); }

__global__ void settle(const float* solids, float* next) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  const float here = solids[cell], upstream = cell % kLength ? solids[cell - 1] : here;
  const float from_above = cell >= kLength ? falling(solids[cell - kLength]) : 0;
  next[cell] = here + 0.5f * (upstream - here) + from_above - falling(here);
}

template <typename Work>
cudaGraphExec_t as_graph(cudaStream_t stream, Work work) {
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  casebook::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));  // the fault
  work();
  casebook::check(cudaStreamEndCapture(stream, &graph));    // the fault
  casebook::check(cudaGraphInstantiate(&runnable, graph));  // the fault
  casebook::check(cudaGraphDestroy(graph));
  return runnable;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* tank[] = {casebook::device_array<float>(kCells), casebook::device_array<float>(kCells)};
  float* at_weir = casebook::pinned_array<float>(kReadings);
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const auto advance = [&] {
    for (int i = 0; i < kSubsteps; ++i) settle<<<kCells / 256, 256, 0, stream>>>(tank[i % 2], tank[1 - i % 2]);
  };
  cudaGraphExec_t interval = fixed ? as_graph(stream, advance) : nullptr;

  const auto opening = casebook::Clock::now();
  for (int reading = 0; reading < kReadings; ++reading) {
    std::this_thread::sleep_until(opening + reading * kPeriod);
    const casebook::Step step;
    nvtxRangePushA("reading");
    const auto admit = [&] { feed<<<1, kDepth, 0, stream>>>(tank[0], 3 + 0.02f * (reading % 47)); };
    if (fixed) {
      admit();
    } else {
      if (interval) casebook::check(cudaGraphExecDestroy(interval));  // the fault
      interval = as_graph(stream, [&] { admit(), advance(); });       // the fault
    }
    casebook::check(cudaGraphLaunch(interval, stream));
    casebook::check(cudaMemcpyAsync(at_weir + reading, tank[0] + 9 * kLength - 1, 4, cudaMemcpyDefault, stream));
    casebook::check(cudaStreamSynchronize(stream));
    nvtxRangePop();
  }
  return casebook::report(10);
}
