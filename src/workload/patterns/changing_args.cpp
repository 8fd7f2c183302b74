#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

Plan build_changing_args(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  require_step_count({settings.number("count")});
  Kernel kernel =
      chained_kernel(settings, whole_buffer(plan, add_buffer(plan, {"state", Memory::device, state_bytes})));
  kernel.argument_changes = true;
  plan.threads[0].push_back(
      {0, Graph{.refresh = GraphRefresh::instantiate, .body = Steps(settings.number("count"), {0, kernel})}});
  return plan;
}

}  // namespace dispatchprobe::workload
