#include "gpu/driver.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "platform/shared_library.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::gpu {
namespace {

constexpr const char* without_a_gpu = "Without a GPU, 'dispatchprobe demo' and 'dispatchprobe analyze' still work.";

[[noreturn]] void throw_no_driver(std::string_view reason) {
  throw NoGpu(
      fmt::format("no NVIDIA driver was found ({}). Install one, or in a container pass the GPU in, as with "
                  "'docker run --gpus all'.\n{}",
                  reason, without_a_gpu));
}

[[noreturn]] void throw_no_visible_gpu() {
  const auto visible = platform::environment_variable("CUDA_VISIBLE_DEVICES");
  throw NoGpu(
      fmt::format("the NVIDIA driver is installed, but sees no GPU. {}\n{}",
                  visible ? fmt::format("CUDA_VISIBLE_DEVICES is '{}': unset it, or name a GPU that exists.", *visible)
                          : "Check that 'nvidia-smi' lists one, and that this job or container was given it.",
                  without_a_gpu));
}

}  // namespace

std::string describe_result(const Driver& driver, CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (driver.cuGetErrorName.unchecked(result, &name) != CUDA_SUCCESS ||
      driver.cuGetErrorString.unchecked(result, &meaning) != CUDA_SUCCESS) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", meaning, name);
}

void throw_call_failed(const Driver& driver, const char* call, CUresult result) {
  if (result == needs_newer_driver) throw Unsupported(fmt::format("{} needs a newer driver", call));
  if (result == CUDA_ERROR_NOT_SUPPORTED)
    throw Unsupported(fmt::format("this GPU or driver does not support {} here", call));
  const std::string failure = fmt::format("{} failed: {}.", call, describe_result(driver, result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw OutOfMemory(failure + " Use a smaller workload, or free the GPU of other programs.");
  }
  throw RunFailed(failure + " Check the GPU with 'nvidia-smi'; if it is sound, report this command as a fault.");
}

Driver::Driver() {
  std::string error;
  const auto library = platform::SharedLibrary::open(platform::cuda_driver_library_name(), error);
  if (!library) throw_no_driver(error);

  const auto get_version = reinterpret_cast<PFN_cuDriverGetVersion_v2020>(library->symbol("cuDriverGetVersion"));
  if (get_version == nullptr || get_version(&version) != CUDA_SUCCESS) {
    throw_no_driver(fmt::format("{} is a stub for linking", library->path().string()));
  }
  const auto get_address = reinterpret_cast<PFN_cuGetProcAddress_v12000>(library->symbol("cuGetProcAddress_v2"));
  if (version / 1000 < CUDA_VERSION / 1000 || get_address == nullptr) {
    throw NoGpu(
        fmt::format("the NVIDIA driver is too old: it supports CUDA {}.{}, and this build's kernels need CUDA {}. "
                    "Update the driver, or build dispatchprobe with an older toolkit (12.8 or later).",
                    version / 1000, version % 1000 / 10, CUDA_VERSION / 1000));
  }

  const auto find = [&](auto& call, const char* name, int since) {
    void* address = nullptr;
    if (since > version ||
        get_address(name, &address, since, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr) != CUDA_SUCCESS) {
      address = nullptr;
    }
    call = {reinterpret_cast<decltype(call.function)>(address), name, this};
  };
#define DISPATCHPROBE_FIND(name, since) find(name, #name, since);
  DISPATCHPROBE_DRIVER_CALLS(DISPATCHPROBE_FIND)
#undef DISPATCHPROBE_FIND
  find(batch_copy_12, "cuMemcpyBatchAsync", 12080);
  find(tile_batch_copy_12, "cuMemcpy3DBatchAsync", 12080);
  find(batch_copy_13, "cuMemcpyBatchAsync", 13000);
  find(tile_batch_copy_13, "cuMemcpy3DBatchAsync", 13000);
}

void Driver::start() const {
  const CUresult result = cuInit.unchecked(0);
  if (result == CUDA_ERROR_STUB_LIBRARY) throw_no_driver("the CUDA library on the loader's path is a stub for linking");
  if (result == CUDA_ERROR_NO_DEVICE) throw_no_visible_gpu();
  if (result != CUDA_SUCCESS) {
    throw NoGpu(
        fmt::format("the NVIDIA driver does not start: {}. Check it with 'nvidia-smi'; after a driver update, restart.",
                    describe_result(*this, result)));
  }
  int count = 0;
  cuDeviceGetCount(&count);
  if (count == 0) throw_no_visible_gpu();
}

}  // namespace dispatchprobe::gpu
