#include "analysis/occupancy.hpp"

#include <cuda_occupancy.h>

#include <algorithm>
#include <cmath>

namespace dispatchprobe::analysis {
namespace {

constexpr int nvidia_warp = 32;
constexpr int nvidia_block_limit = 1024;
constexpr int plain_shared_limit = 48 * 1024;  // more needs an opt-in
constexpr int reserved_since_ampere = 1024;
constexpr std::uint32_t most_registers = 255;
constexpr int largest_credible_limit = 1 << 24;  // keeps the calculator's int arithmetic from overflowing

double volume(const std::array<std::uint32_t, 3>& extent) {
  return static_cast<double>(extent[0]) * extent[1] * extent[2];
}

bool is_credible(const std::optional<int>& limit) { return limit && *limit > 0 && *limit <= largest_credible_limit; }

std::optional<cudaOccDeviceProp> device_properties(const Gpu& gpu) {
  const bool known = gpu.compute_major && gpu.compute_minor && is_credible(gpu.sm_count) &&
                     is_credible(gpu.max_threads_per_sm) && is_credible(gpu.registers_per_sm) &&
                     is_credible(gpu.shared_bytes_per_sm);
  if (!known || gpu.warp_size.value_or(nvidia_warp) != nvidia_warp) return std::nullopt;
  const auto either = [](const std::optional<int>& limit, int usual) { return is_credible(limit) ? *limit : usual; };
  const int reserved = either(gpu.reserved_shared_bytes_per_block, *gpu.compute_major >= 8 ? reserved_since_ampere : 0);
  cudaOccDeviceProp device;
  device.computeMajor = *gpu.compute_major;
  device.computeMinor = *gpu.compute_minor;
  device.maxThreadsPerBlock = either(gpu.max_threads_per_block, nvidia_block_limit);
  device.maxThreadsPerMultiprocessor = *gpu.max_threads_per_sm;
  device.regsPerBlock = either(gpu.registers_per_block, *gpu.registers_per_sm);
  device.regsPerMultiprocessor = *gpu.registers_per_sm;
  device.warpSize = nvidia_warp;
  device.sharedMemPerBlock = static_cast<std::size_t>(either(gpu.shared_bytes_per_block, plain_shared_limit));
  device.sharedMemPerMultiprocessor = static_cast<std::size_t>(*gpu.shared_bytes_per_sm);
  device.numSms = *gpu.sm_count;
  device.sharedMemPerBlockOptin = static_cast<std::size_t>(
      either(gpu.shared_bytes_per_block_opt_in, std::max(0, *gpu.shared_bytes_per_sm - reserved)));
  device.reservedSharedMemPerBlock = static_cast<std::size_t>(reserved);
  return device;
}

Limiter limiter_of(unsigned factors) {
  if ((factors & OCC_LIMIT_WARPS) != 0) return Limiter::warps;
  if ((factors & OCC_LIMIT_SHARED_MEMORY) != 0) return Limiter::shared_memory;
  return (factors & OCC_LIMIT_REGISTERS) != 0 ? Limiter::registers : Limiter::block_count;
}

}  // namespace

double blocks_of(const KernelShape& shape) { return volume(shape.grid); }
double threads_of(const KernelShape& shape) { return volume(shape.block); }

std::optional<Residency> residency_of(const KernelShape& shape, const Gpu& gpu) {
  const std::optional<cudaOccDeviceProp> device = device_properties(gpu);
  if (!device || !shape.registers || *shape.registers > most_registers) return std::nullopt;
  const std::uint64_t shared_bytes = std::uint64_t{shape.static_shared_bytes} + shape.dynamic_shared_bytes;
  if (threads_of(shape) < 1 || threads_of(shape) > nvidia_block_limit ||
      shared_bytes > device->sharedMemPerMultiprocessor)
    return std::nullopt;

  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = device->maxThreadsPerBlock;
  kernel.numRegs = static_cast<int>(*shape.registers);
  kernel.sharedSizeBytes = shape.static_shared_bytes;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;  // it ran, so it had whatever opt-in it needed
  kernel.maxDynamicSharedSizeBytes = shape.dynamic_shared_bytes;
  kernel.numBlockBarriers = 1;
  cudaOccDeviceState state;
  if (shape.carve_out_percent) state.carveoutConfig = static_cast<int>(*shape.carve_out_percent);

  const int threads = static_cast<int>(threads_of(shape));
  cudaOccResult result{};
  const cudaOccError status =
      cudaOccMaxActiveBlocksPerMultiprocessor(&result, &*device, &kernel, &state, threads, shape.dynamic_shared_bytes);
  if (status != CUDA_OCC_SUCCESS || result.activeBlocksPerMultiprocessor <= 0) return std::nullopt;

  int blocks = result.activeBlocksPerMultiprocessor;
  if (shape.cluster_blocks > 0 && shape.max_active_clusters > 0) {  // the calculator ignores clusters
    const double in_clusters =
        std::ceil(static_cast<double>(shape.cluster_blocks) * shape.max_active_clusters / sms_for(shape, gpu));
    blocks = static_cast<int>(std::min<double>(blocks, in_clusters));
  }
  const int warps = (threads + nvidia_warp - 1) / nvidia_warp;
  return Residency{blocks, static_cast<double>(blocks * warps * nvidia_warp) / device->maxThreadsPerMultiprocessor,
                   limiter_of(result.limitingFactors)};
}

}  // namespace dispatchprobe::analysis
