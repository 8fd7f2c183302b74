// What the casebook's C++ programs share: taking turns on the GPU, and timing their own steps.
#pragma once

#include <cuda_runtime.h>
#include <fcntl.h>
#include <sys/file.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <vector>

namespace casebook {

using Clock = std::chrono::steady_clock;

inline void require(bool condition, const char* complaint) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", complaint);
  std::exit(1);
}

inline void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

namespace detail {

inline int lock = -1;
inline std::mutex mutex;
inline std::vector<long long> step_ns;
inline Clock::time_point clock_start;

inline long long ns_since(Clock::time_point start) { return std::chrono::nanoseconds(Clock::now() - start).count(); }

inline int finish(const std::string& timings) {
  check(cudaGetLastError());
  std::puts(timings.c_str());
  std::fflush(stdout);
  if (lock >= 0 && std::getenv("CASEBOOK_SHORT_TURN")) {
    flock(lock, LOCK_UN);
    std::getchar();  // destroying the context now would disturb the next program
  }
  return 0;
}

}  // namespace detail

// Waits for this program's turn on the GPU, and says whether to apply the fix. Call it before any use of CUDA.
inline bool begin(int argc, char** argv) {
  if (const char* path = std::getenv("CASEBOOK_LOCK")) {
    if (std::getenv("CASEBOOK_SHORT_TURN")) check(cudaFree(nullptr));
    detail::lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    std::fputs("casebook: waiting\n", stderr);
    require(flock(detail::lock, LOCK_EX) == 0, "Cannot lock $CASEBOOK_LOCK.");
    std::fputs("casebook: running\n", stderr);
  }
  return argc > 1 && std::strcmp(argv[1], "--fixed") == 0;
}

// Zeroed, and kept until the program ends.
template <typename T>
T* device_array(size_t count) {
  T* array = nullptr;
  check(cudaMalloc(&array, count * sizeof(T)));
  check(cudaMemset(array, 0, count * sizeof(T)));
  check(cudaDeviceSynchronize());
  return array;
}

template <typename T>
T* pinned_array(size_t count) {
  T* array = nullptr;
  check(cudaMallocHost(&array, count * sizeof(T)));
  std::memset(array, 0, count * sizeof(T));
  return array;
}

// Times its scope, which must wait for its own GPU work.
class Step {
 public:
  ~Step() {
    const long long ns = detail::ns_since(start_);
    const std::lock_guard guard(detail::mutex);
    detail::step_ns.push_back(ns);
  }

 private:
  Clock::time_point start_ = Clock::now();
};

// Prints the times of the steps after the first `warm_up`, and returns the exit status.
inline int report(size_t warm_up) {
  std::string list;
  for (size_t i = warm_up; i < detail::step_ns.size(); ++i) {
    list += (list.empty() ? "" : ", ") + std::to_string(detail::step_ns[i]);
  }
  return detail::finish("{\"step_ns\": [" + list + "]}");
}

// For steps that need not wait for the GPU: call this after the warm-up, and report_mean after the last step.
inline void start_clock() {
  check(cudaDeviceSynchronize());
  detail::clock_start = Clock::now();
}

inline int report_mean(int steps) {
  check(cudaDeviceSynchronize());
  return detail::finish("{\"mean_ns\": " + std::to_string(detail::ns_since(detail::clock_start) / steps) + "}");
}

}  // namespace casebook
