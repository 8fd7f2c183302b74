// As much of a driver as tracing meets: it loads the injected library, and tells the stand-in CUPTI what happens.
#include "driver.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "cupti_control.hpp"

namespace {

namespace host = dispatchprobe::stand_in;
using dispatchprobe::test::CuptiControl;

CuptiControl* cupti = nullptr;

std::uint64_t next_start(std::uint64_t duration) {
  static std::mutex mutex;
  static std::uint64_t busy_until = 0;
  const std::lock_guard lock(mutex);
  busy_until = std::max(busy_until + 1'000, cupti->now() + 3'000) + duration;
  return busy_until - duration;
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  if (const std::string path = host::variable("CUDA_INJECTION64_PATH"); !path.empty()) {
    void* library = host::load_library(path);
    if (library == nullptr) std::abort();
    reinterpret_cast<int (*)()>(host::address_in(library, "InitializeInjection"))();
  }
  cupti = CuptiControl::loaded();
  if (cupti == nullptr) return CUDA_SUCCESS;
  cupti->emit(CUpti_ActivityDevice5{
      .kind = CUPTI_ACTIVITY_KIND_DEVICE, .uuid = {{1, 2}}, .name = "Stand-in GPU", .isCudaVisible = 1});
  cupti->emit(CUpti_ActivityContext3{.kind = CUPTI_ACTIVITY_KIND_CONTEXT, .contextId = 1, .nullStreamId = 7});
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = 13000;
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
  if (cupti != nullptr) cupti->call(name, nullptr, [](std::uint32_t) {});
}

void stand_in_launch(std::uint64_t nanoseconds) {
  if (cupti == nullptr) return;
  cupti->call("cudaLaunchKernel", nullptr, [&](std::uint32_t correlation) {
    const std::uint64_t start = next_start(nanoseconds);
    cupti->emit(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                      .start = start,
                                      .end = start + nanoseconds,
                                      .contextId = 1,
                                      .streamId = 7,
                                      .correlationId = correlation,
                                      .name = "_Z4stepPf"});
  });
}
}
