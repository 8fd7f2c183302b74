// As much of a driver as tracing meets: it loads the injected library, and tells the stand-in CUPTI what happens.
#include "driver.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "cupti_control.hpp"

namespace {

namespace host = dispatchprobe::stand_in;
using dispatchprobe::test::CuptiControl;

std::atomic<bool> initialized = false;
std::atomic<CuptiControl*> attached = nullptr;

// In standby it is loaded while the program runs.
bool has_cupti() {
  if (initialized && attached == nullptr) attached = CuptiControl::loaded();
  return attached != nullptr;
}

CuptiControl* cupti() { return attached; }

std::mutex mutex;
std::atomic<std::uint64_t> busy_until = 0;  // the default stream

std::uint64_t next_start(std::uint64_t duration) {
  const std::lock_guard lock(mutex);
  busy_until = std::max(busy_until + 1'000, cupti()->now() + 3'000) + duration;
  return busy_until - duration;
}

void emit_kernel(const char* name, std::uint32_t stream, std::uint64_t start, std::uint64_t duration,
                 std::uint32_t correlation) {
  cupti()->emit(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                      .start = start,
                                      .end = start + duration,
                                      .contextId = 1,
                                      .streamId = stream,
                                      .correlationId = correlation,
                                      .name = name});
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  if (const std::string path = host::variable("CUDA_INJECTION64_PATH"); !path.empty()) {
    void* library = host::load_library(path);
    if (library == nullptr) std::abort();
    reinterpret_cast<int (*)()>(host::address_in(library, "InitializeInjection"))();
  }
  initialized = true;
  if (!has_cupti()) return CUDA_SUCCESS;
  cupti()->describe(CUPTI_ACTIVITY_KIND_DEVICE);
  cupti()->describe(CUPTI_ACTIVITY_KIND_CONTEXT);
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = static_cast<int>(host::number_in_variable("STAND_IN_CUDA_VERSION").value_or(13000));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  stand_in_call("cuDeviceGetCount");
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK ? 1024 : 0;
  return CUDA_SUCCESS;
}

void stand_in_call(const char* name) {
  if (has_cupti()) cupti()->call(name, nullptr, [](std::uint32_t) {});
}

void stand_in_launch(std::uint64_t nanoseconds) {
  if (!has_cupti()) return;
  cupti()->call("cudaLaunchKernel", nullptr, [&](std::uint32_t correlation) {
    emit_kernel("_Z4stepPf", 7, next_start(nanoseconds), nanoseconds, correlation);
  });
}

void stand_in_allocate(std::uint64_t address, std::int64_t bytes) {
  if (!has_cupti()) return;
  cupti()->call(bytes < 0 ? "cudaFree" : "cudaMalloc", nullptr, [&](std::uint32_t correlation) {
    cupti()->emit(CUpti_ActivityMemory4{.kind = CUPTI_ACTIVITY_KIND_MEMORY2,
                                        .memoryOperationType = bytes < 0
                                                                   ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE
                                                                   : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                                        .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                        .correlationId = correlation,
                                        .address = address,
                                        .bytes = static_cast<std::uint64_t>(std::abs(bytes)),
                                        .timestamp = cupti()->now()});
  });
}

void stand_in_hang() {
  constexpr std::uint64_t an_hour = 3'600'000'000'000;
  if (!has_cupti()) return;
  cupti()->call("cudaLaunchKernel", nullptr,
                [](std::uint32_t correlation) { emit_kernel("_Z4hangv", 13, cupti()->now(), an_hour, correlation); });
}

void stand_in_synchronize() {
  if (!has_cupti()) return;
  CUstream default_stream = nullptr;
  cupti()->call("cudaStreamSynchronize", static_cast<const void*>(&default_stream), [](std::uint32_t correlation) {
    while (cupti()->now() <= busy_until) std::this_thread::yield();
    cupti()->emit(CUpti_ActivitySynchronization2{.kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                                 .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE,
                                                 .correlationId = correlation,
                                                 .contextId = 1,
                                                 .streamId = 7});
  });
}
}
