#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

// A solver's loop: a step, an extra step on every other turn, and a test that the host cannot foresee.
Plan build_converge(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  const Slice state = whole_buffer(plan, add_buffer(plan, {"state", Memory::device, state_bytes}));
  const Slice turns_left = whole_buffer(plan, add_buffer(plan, {"turns-left", Memory::device, 4}));
  const Kernel step = chained_kernel(settings, state);
  Kernel test = step;
  test.counts_down = turns_left;
  const Conditional extra{.loops = false, .condition = {turns_left, 1}, .body = {{0, step}}};
  plan.threads[0] = {{0, Memset{turns_left, settings.count("count")}},
                     {0, Conditional{.condition = {turns_left}, .body = {{0, step}, {0, extra}, {0, test}}}}};
  return plan;
}

}  // namespace dispatchprobe::workload
