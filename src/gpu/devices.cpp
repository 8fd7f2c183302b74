#include "gpu/devices.hpp"

#include <array>

#include "base/text.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::gpu {
namespace {

Gpu describe_gpu(const Driver& driver, int number) {
  CUdevice device = 0;
  driver.cuDeviceGet(&device, number);
  const auto attribute = [&](CUdevice_attribute which) -> std::optional<int> {
    int value = 0;
    if (driver.cuDeviceGetAttribute.unchecked(&value, which, device) != CUDA_SUCCESS) return std::nullopt;
    return value;
  };
  std::array<char, 256> name{};
  driver.cuDeviceGetName(name.data(), static_cast<int>(name.size()) - 1, device);
  std::size_t memory_bytes = 0;
  driver.cuDeviceTotalMem(&memory_bytes, device);

  Gpu gpu;
  gpu.id = number;
  gpu.name = printable(name.data());
  gpu.compute_major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  gpu.compute_minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  gpu.sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  gpu.warp_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  gpu.max_threads_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  gpu.max_threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  gpu.max_blocks_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  gpu.registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  gpu.registers_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  gpu.shared_bytes_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  gpu.shared_bytes_per_block_opt_in = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  gpu.shared_bytes_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  gpu.reserved_shared_bytes_per_block = attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  gpu.async_engines = attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
  if (const auto integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED)) gpu.integrated = *integrated != 0;
  gpu.memory_bytes = memory_bytes;
  return gpu;
}

}  // namespace

Machine describe_machine(const Driver& driver) {
  Machine machine = platform::describe_host();
  machine.cuda_version = driver.version;
  int count = 0;
  driver.cuDeviceGetCount(&count);
  for (int number = 0; number < count; ++number) machine.gpus.push_back(describe_gpu(driver, number));
  return machine;
}

bool takes_one_process(const Driver& driver, int device_number) {
  CUdevice device = 0;
  int mode = CU_COMPUTEMODE_DEFAULT;
  return driver.cuDeviceGet.unchecked(&device, device_number) == CUDA_SUCCESS &&
         driver.cuDeviceGetAttribute.unchecked(&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device) == CUDA_SUCCESS &&
         mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
}

}  // namespace dispatchprobe::gpu
