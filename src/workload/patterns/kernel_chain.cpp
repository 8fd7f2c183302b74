#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

// One chain of dependent kernels in each stream, issued a whole stream at a time.
Plan build_kernel_chain(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  const std::uint64_t kernels = settings.number("count");
  require_step_count({kernels, plan.streams.size()});
  const Index states = add_parts(plan, "state", Memory::device, plan.streams.size(), state_bytes);
  for (Index stream = 0; stream < plan.streams.size(); ++stream) {
    const Step link{stream, chained_kernel(settings, part_of(states, stream, state_bytes))};
    plan.threads[0].insert(plan.threads[0].end(), kernels, link);
  }
  return plan;
}

}  // namespace dispatchprobe::workload
