#include "workload/limits.hpp"

#include <fmt/core.h>

#include "workload/cost.hpp"
#include "workload/step_checks.hpp"

namespace dispatchprobe::workload {
namespace {

void require_memory(const Plan& plan, const Room& room) {
  std::uint64_t device_bytes = 0;
  std::uint64_t host_bytes = 0;
  for (const Buffer& buffer : plan.buffers)
    (buffer.memory == Memory::device ? device_bytes : host_bytes) += buffer.bytes;
  if (device_bytes > room.free_device_bytes) {
    throw Flaw{0,
               fmt::format("the workload needs {} of GPU memory, and the {} has {} free. Use fewer or smaller buffers.",
                           format_size(device_bytes), room.gpu.name, format_size(room.free_device_bytes))};
  }
  // The CPU reading holds a copy of everything, but is gone before the workers allocate.
  const std::uint64_t needed = device_bytes + host_bytes;
  if (room.free_host_bytes && needed > *room.free_host_bytes) {
    throw Flaw{0, fmt::format("running and checking the workload needs {} of host memory, and {} is free. Use fewer or "
                              "smaller buffers.",
                              format_size(needed), format_size(*room.free_host_bytes))};
  }
}

void require_launchable(const Kernel& kernel, const Gpu& gpu) {
  const auto most_shared = gpu.shared_bytes_per_block_opt_in;
  if (most_shared && kernel.shared_bytes > static_cast<std::uint32_t>(*most_shared)) {
    throw Flaw{0, fmt::format("a kernel asks for {} of shared memory a block, and the {} allows at most {}.",
                              format_size(kernel.shared_bytes), gpu.name, format_size(*most_shared))};
  }
}

}  // namespace

std::optional<std::string> find_misfit(const Plan& plan, const Room& room) {
  try {
    require_memory(plan, room);
    for_each_kernel(plan, [&](const Kernel& kernel) { require_launchable(kernel, room.gpu); });
    check_cost(cost_of(plan, room.gpu));
  } catch (const Flaw& flaw) {
    return flaw.message;
  }
  return std::nullopt;
}

}  // namespace dispatchprobe::workload
