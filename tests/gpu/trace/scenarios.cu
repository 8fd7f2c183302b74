// Programs whose traces have known contents, for check.sh. The first argument names one.
#include <cuda_profiler_api.h>
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "../../../examples/example.cuh"

namespace {

__global__ void nothing() {}

void launch(long count, cudaStream_t stream = nullptr) {
  for (long done = 0; done < count; ++done) nothing<<<1, 32, 0, stream>>>();
  check(cudaStreamSynchronize(stream));
}

void eight_threads() {
  std::vector<std::thread> threads;
  for (int index = 0; index < 8; ++index) threads.emplace_back([] { launch(1000, new_stream()); });
  for (std::thread& thread : threads) thread.join();
}

void launch_and_print_peak_kib(long count) {
  launch(count, new_stream());
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss);
}

// Always has kernels in flight, so CUPTI never holds a buffer of finished records only. Prints the kernels launched.
void steady(double seconds, bool then_die) {
  const int grid = full_grid();
  float* values = device_floats(grid * block_size);
  cudaEvent_t done[4];
  for (cudaEvent_t& event : done) check(cudaEventCreate(&event));
  const auto until = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  long launched = 0;
  for (; std::chrono::steady_clock::now() < until; ++launched) {
    check(cudaEventSynchronize(done[launched % 4]));
    relax<<<grid, block_size>>>(values, 200000);
    check(cudaEventRecord(done[launched % 4]));
  }
  std::printf("%ld\n", launched);
  std::fflush(stdout);
  if (then_die) raise(SIGKILL);
  check(cudaDeviceSynchronize());
}

// 100 kernels between the profiler calls, of which 40 are in the range.
void marked() {
  launch(7);
  check(cudaProfilerStart());
  launch(60);
  {
    const Range range("wanted");
    launch(40);
  }
  check(cudaProfilerStop());
  launch(9);
}

void ten_graphs_of_twenty() {
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int node = 0; node < 20; ++node) nothing<<<1, 32, 0, stream>>>();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  for (int pass = 0; pass < 10; ++pass) check(cudaGraphLaunch(executable, stream));
  check(cudaStreamSynchronize(stream));
}

void slow_callbacks() {
  const int grid = full_grid();
  float* values = device_floats(grid * block_size);
  const cudaStream_t first = new_stream();
  const cudaStream_t second = new_stream();
  cudaEvent_t ready = nullptr;
  check(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
  for (int step = 0; step < 20; ++step) {
    relax<<<grid, block_size, 0, first>>>(values, 20000);
    check(cudaEventRecord(ready, first));
    check(cudaStreamWaitEvent(second, ready));
    check(cudaLaunchHostFunc(second, [](void*) { usleep(1000); }, nullptr));
    relax<<<grid, block_size, 0, second>>>(values, 20000);
    check(cudaStreamSynchronize(second));
  }
}

// Two children that use CUDA, then one forked from a process that has.
void children() {
  for (int child = 0; child < 2; ++child) {
    if (fork() != 0) continue;
    launch(100);
    std::exit(0);
  }
  launch(100);
  if (fork() == 0) std::exit(0);
  while (wait(nullptr) > 0) {
  }
}

void reset_between() {
  launch(50);
  check(cudaDeviceReset());
  launch(50);
  check(cudaDeviceReset());
}

// Prints CUPTI's answer.
void subscribe_to_cupti() {
  using Callback = void (*)(void*, int, unsigned, const void*);
  void* cupti = dlopen(("libcupti.so." + std::to_string(CUDART_VERSION / 1000)).c_str(), RTLD_NOW);
  auto* subscribe = reinterpret_cast<int (*)(void**, Callback, void*)>(dlsym(cupti, "cuptiSubscribe"));
  void* subscriber = nullptr;
  std::printf("%d\n", subscribe(&subscriber, [](void*, int, unsigned, const void*) {}, nullptr));
}

}  // namespace

int main(int argc, char** argv) {
  const double number = argc > 2 ? std::atof(argv[2]) : 0;
  const std::map<std::string, std::function<void()>> scenarios{
      {"threads", eight_threads},
      {"many", [&] { launch_and_print_peak_kib(static_cast<long>(number)); }},
      {"steady", [&] { steady(number, false); }},
      {"killed", [&] { steady(number, true); }},
      {"marked", marked},
      {"graphs", ten_graphs_of_twenty},
      {"callbacks", slow_callbacks},
      {"children", children},
      {"reset", reset_between},
      {"rival-first", [] { subscribe_to_cupti(), launch(10); }},
      {"rival-later", [] { launch(10), subscribe_to_cupti(), launch(10); }},
  };
  scenarios.at(argc > 1 ? argv[1] : "")();
}
