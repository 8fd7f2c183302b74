#include "record/inject/loaded_driver.hpp"

#include <cuda.h>

#include "record/cupti_unavailable.hpp"

namespace dispatchprobe::record {
namespace {

platform::SharedLibrary find_loaded_driver() {
  const auto library = platform::SharedLibrary::already_loaded(platform::cuda_driver_library_name());
  if (!library) throw CuptiUnavailable("The program's CUDA driver is not NVIDIA's, so it cannot be traced.");
  return *library;
}

template <typename Function, typename... Arguments>
bool call_driver(const platform::SharedLibrary& library, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<Function*>(library.symbol(name));
  return function != nullptr && function(arguments...) == CUDA_SUCCESS;
}

}  // namespace

LoadedDriver::LoadedDriver() : library_(find_loaded_driver()) {}

int LoadedDriver::cuda_version() const {
  int version = 0;
  call_driver<decltype(cuDriverGetVersion)>(library_, "cuDriverGetVersion", &version);
  return version;
}

Gpu LoadedDriver::describe(int device) const {
  const auto attribute = [&](CUdevice_attribute which) -> std::optional<int> {
    int value = 0;
    if (call_driver<decltype(cuDeviceGetAttribute)>(library_, "cuDeviceGetAttribute", &value, which, device))
      return value;
    return std::nullopt;
  };
  const auto integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED);
  return {.id = device,
          .shared_bytes_per_block_opt_in = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          .reserved_shared_bytes_per_block = attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
          .integrated = integrated ? std::optional(*integrated != 0) : std::nullopt};
}

std::optional<int> LoadedDriver::device_count() const {
  int count = 0;
  if (call_driver<decltype(cuDeviceGetCount)>(library_, "cuDeviceGetCount", &count)) return count;
  return std::nullopt;
}

}  // namespace dispatchprobe::record
