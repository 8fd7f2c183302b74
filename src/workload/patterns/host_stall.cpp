#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

// The thread that feeds the GPU also prepares each batch, and takes longer over it than the GPU does.
Plan build_host_stall(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  const std::uint64_t rounds = settings.number("rounds");
  const std::uint64_t bytes = settings.number("bytes");
  require_step_count({rounds, 3});
  const Index batches = add_parts(plan, "batches", host_memory(settings, false), rounds, bytes);
  const Slice input = whole_buffer(plan, add_buffer(plan, {"input", Memory::device, bytes}));
  const Slice state = whole_buffer(plan, add_buffer(plan, {"state", Memory::device, state_bytes}));
  Steps& steps = plan.threads[0];
  for (std::uint64_t round = 0; round < rounds; ++round) {
    const Slice batch = part_of(batches, round, bytes);
    steps.push_back({no_index, HostWork{.duration = settings.time("host-time"), .writes = {batch}}});
    steps.push_back({0, Copy{batch, input}});
    steps.push_back({0, timed_kernel(settings, {input, state}, {state})});
  }
  return plan;
}

}  // namespace dispatchprobe::workload
