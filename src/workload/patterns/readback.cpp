#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

// Each round the host waits for a figure that it only logs, such as a loss.
Plan build_readback(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  const std::uint64_t rounds = settings.number("rounds");
  const std::uint64_t bytes = settings.number("bytes");
  require_step_count({rounds, 4});
  const Slice state = whole_buffer(plan, add_buffer(plan, {"state", Memory::device, bytes}));
  const Index log = add_parts(plan, "log", host_memory(settings, true), rounds, bytes);
  Steps& steps = plan.threads[0];
  for (std::uint64_t round = 0; round < rounds; ++round) {
    const Slice entry = part_of(log, round, bytes);
    steps.push_back({0, chained_kernel(settings, state)});
    steps.push_back({0, Copy{state, entry}});
    steps.push_back({0, Sync{}});
    steps.push_back({no_index, HostWork{.duration = settings.time("host-time"), .reads = {entry}}});
  }
  return plan;
}

}  // namespace dispatchprobe::workload
