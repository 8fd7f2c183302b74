// Programs that a tracer could harm, or whose records it could lose, for check.sh. The first argument names one.
// It builds with every CUDA from 12.1.
#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <string>

#include "../../record/stand_in/awkward_calls.hpp"

namespace {

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

__global__ void brief() {}

__global__ void spin(unsigned long long nanoseconds) {
  unsigned long long start = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < nanoseconds);
}

__global__ void stray(int* nowhere) { *nowhere = 1; }

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void launch(int count, cudaStream_t stream = nullptr) {
  for (int done = 0; done < count; ++done) brief<<<1, 32, 0, stream>>>();
  check(cudaStreamSynchronize(stream));
}

// 302 kernels, of which one does not end. The first launch of a kernel can wait for those that are running.
void hang_beside_short_kernels() {
  const cudaStream_t busy = new_stream();
  launch(1, busy);
  spin<<<1, 32, 0, new_stream()>>>(60'000'000'000);
  for (int step = 0; step < 300; ++step) {
    launch(1, busy);
    usleep(3000);
  }
}

void fault_after_work() {
  launch(1000);
  stray<<<1, 1>>>(nullptr);
  std::exit(cudaDeviceSynchronize() == cudaErrorIllegalAddress ? 3 : 0);
}

void exit_while_threads_launch() {
  for (int count = 0; count < 4; ++count) {
    std::thread([stream = new_stream()] {
      do {
        brief<<<1, 32, 0, stream>>>();
      } while (cudaStreamSynchronize(stream) == cudaSuccess);
    }).detach();
  }
  usleep(300'000);
}

// Spends nearly all its time inside a stream capture.
void keep_capturing_graphs(double seconds) {
  const cudaStream_t stream = new_stream();
  const auto until = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (std::chrono::steady_clock::now() < until) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int node = 0; node < 20; ++node) {
      brief<<<1, 32, 0, stream>>>();
      usleep(1000);
    }
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&executable, graph, 0));
    check(cudaGraphLaunch(executable, stream));
    check(cudaStreamSynchronize(stream));
    check(cudaGraphExecDestroy(executable));
    check(cudaGraphDestroy(graph));
  }
  std::puts("done");
}

template <typename... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
  check(static_cast<cudaError_t>(function(arguments...)));
}

// The capture begins inside one stream capture and ends inside another, with three graph launches between.
void toggle_profiler_inside_captures() {
  const cudaStream_t stream = new_stream();
  for (int turn = 0; turn < 8; ++turn) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    brief<<<1, 32, 0, stream>>>();
    if (turn == 2 || turn == 5) call_driver(turn == 2 ? "cuProfilerStart" : "cuProfilerStop");
    brief<<<1, 32, 0, stream>>>();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&executable, graph, 0));
    check(cudaGraphLaunch(executable, stream));
    check(cudaStreamSynchronize(stream));
  }
  std::puts("done");
}

// 240 kernels of 1 ms in six streams, each followed by an event. Prints the milliseconds that they took.
void six_streams() {
  std::array<cudaStream_t, 6> streams{};
  std::array<cudaEvent_t, 6> events{};
  for (cudaStream_t& stream : streams) stream = new_stream();
  for (cudaEvent_t& event : events) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  launch(1);
  const auto start = std::chrono::steady_clock::now();
  for (int turn = 0; turn < 10; ++turn) {
    for (std::size_t index = 0; index < streams.size(); ++index) {
      for (int step = 0; step < 4; ++step) {
        spin<<<1, 32, 0, streams[index]>>>(1'000'000);
        check(cudaEventRecord(events[index], streams[index]));
      }
    }
    for (const cudaEvent_t event : events) check(cudaEventSynchronize(event));
  }
  std::printf("%.0f\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}

#if CUDA_VERSION >= 12050
// Fills a green context of 16 SMs, which would be a small grid on the whole GPU.
void fill_green_context() {
  launch(1);
  CUdevResource all{};
  CUdevResource part{};
  unsigned groups = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx context = nullptr;
  CUstream stream = nullptr;
  call_driver("cuDeviceGetDevResource", 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  call_driver("cuDevSmResourceSplitByCount", &part, &groups, &all, static_cast<CUdevResource*>(nullptr), 0U, 16U);
  call_driver("cuDevResourceGenerateDesc", &description, &part, 1U);
  call_driver("cuGreenCtxCreate", &context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  call_driver("cuGreenCtxStreamCreate", &stream, context, CU_STREAM_NON_BLOCKING, 0);
  for (int step = 0; step < 40; ++step) spin<<<32, 1024, 0, stream>>>(1'000'000);
  check(cudaStreamSynchronize(stream));
}
#endif

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> programs{
      {"awkward", [] { awkward::run_all([] { launch(5); }), std::exit(5); }},
      {"hang-exit", [] { hang_beside_short_kernels(), _exit(0); }},
      {"hang-killed", [] { hang_beside_short_kernels(), usleep(100'000), std::raise(SIGKILL); }},
      {"exec", [] { launch(1000), execlp("true", "true", nullptr); }},
      {"fault", fault_after_work},
      {"busy-exit", exit_while_threads_launch},
      {"capturing", [] { keep_capturing_graphs(1.5); }},
      {"toggling", toggle_profiler_inside_captures},
      {"six-streams", six_streams},
#if CUDA_VERSION >= 12050
      {"green", fill_green_context},
#endif
  };
  programs.at(argc > 1 ? argv[1] : "")();
}
