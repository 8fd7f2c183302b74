#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

// Each round, a kernel in stream 0 starts a chain in every stream, and the next round's waits for them all.
Plan build_fork_join(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  const auto branches = static_cast<Index>(plan.streams.size());
  const std::uint64_t rounds = settings.number("rounds");
  const std::uint64_t kernels = settings.number("count");
  require_step_count({rounds, branches, kernels + 3});
  const Index states = add_parts(plan, "state", Memory::device, branches, state_bytes);
  const Step join{0, chained_kernel(settings, whole_buffer(plan, states))};
  const Index forked = add_event(plan, "forked");
  std::vector<Index> finished;
  for (Index branch = 1; branch < branches; ++branch) finished.push_back(add_event(plan, "finished"));

  Steps& steps = plan.threads[0];
  steps.push_back(join);
  for (std::uint64_t round = 0; round < rounds; ++round) {
    steps.push_back({0, RecordEvent{forked}});
    for (Index branch = 0; branch < branches; ++branch) {
      if (branch > 0) steps.push_back({branch, WaitEvent{forked}});
      steps.insert(steps.end(), kernels, {branch, chained_kernel(settings, part_of(states, branch, state_bytes))});
      if (branch > 0) steps.push_back({branch, RecordEvent{finished[branch - 1]}});
    }
    for (const Index event : finished) steps.push_back({0, WaitEvent{event}});
    steps.push_back(join);
  }
  return plan;
}

}  // namespace dispatchprobe::workload
