#include "workload/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"

namespace dispatchprobe::workload {
namespace {

void require_memory(const Plan& plan, const Room& room) {
  std::uint64_t device_bytes = 0;
  std::uint64_t host_bytes = 0;
  for (const Buffer& buffer : plan.buffers)
    (buffer.memory == Memory::device ? device_bytes : host_bytes) += buffer.bytes;
  if (device_bytes > room.free_device_bytes) {
    throw BadInput(
        fmt::format("the workload needs {} of GPU memory, and the {} has {} free. Use fewer or smaller buffers.",
                    format_size(device_bytes), room.gpu.name, format_size(room.free_device_bytes)));
  }
  // The CPU reading holds a copy of everything, but is gone before the workers allocate.
  const std::uint64_t needed = device_bytes + host_bytes;
  if (room.free_host_bytes && needed > *room.free_host_bytes) {
    throw BadInput(
        fmt::format("running and checking the workload needs {} of host memory, and {} is free. Use fewer or "
                    "smaller buffers.",
                    format_size(needed), format_size(*room.free_host_bytes)));
  }
}

// Every block spins for the whole duration, so a grid that does not fit on the GPU takes that long for each wave.
double least_time(const Kernel& kernel, const Gpu& gpu) {
  if (!gpu.sm_count || !gpu.max_threads_per_sm || !gpu.max_blocks_per_sm) return static_cast<double>(kernel.duration);
  std::int64_t blocks_per_sm = std::min<std::int64_t>(*gpu.max_blocks_per_sm, *gpu.max_threads_per_sm / kernel.block);
  if (kernel.shared_bytes > 0 && gpu.shared_bytes_per_sm) {
    blocks_per_sm = std::min<std::int64_t>(blocks_per_sm, *gpu.shared_bytes_per_sm / kernel.shared_bytes);
  }
  const std::int64_t resident = std::max<std::int64_t>(1, blocks_per_sm * *gpu.sm_count);
  const std::int64_t waves = std::max<std::int64_t>(1, (kernel.grid + resident - 1) / resident);
  return static_cast<double>(waves) * static_cast<double>(kernel.duration);
}

void require_launchable(const Kernel& kernel, const Gpu& gpu) {
  const auto most_shared = gpu.shared_bytes_per_block_opt_in;
  if (most_shared && kernel.shared_bytes > static_cast<std::uint32_t>(*most_shared)) {
    throw BadInput(fmt::format("a kernel asks for {} of shared memory a block, and the {} allows at most {}.",
                               format_size(kernel.shared_bytes), gpu.name, format_size(*most_shared)));
  }
  if (least_time(kernel, gpu) > static_cast<double>(longest_step)) {
    throw BadInput(fmt::format(
        "{} blocks of {} each would keep the {} in one kernel for more than the limit of {}. Use "
        "a smaller grid or a shorter kernel time.",
        format_count(kernel.grid), format_duration(kernel.duration), gpu.name, format_duration(longest_step)));
  }
}

}  // namespace

void require_fit(const Plan& plan, const Room& room) {
  require_memory(plan, room);
  for_each_kernel(plan, [&](const Kernel& kernel) { require_launchable(kernel, room.gpu); });
}

}  // namespace dispatchprobe::workload
