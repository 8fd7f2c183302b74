#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

// Each round takes scratch memory and gives it back, as many library calls do.
Plan build_alloc_loop(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  require_step_count({settings.number("rounds"), plan.streams.size(), 3});
  const Index states = add_parts(plan, "state", Memory::device, plan.streams.size(), state_bytes);
  Steps round;
  for (Index stream = 0; stream < plan.streams.size(); ++stream) {
    const Index scratch = add_buffer(plan, {.name = "scratch", .bytes = settings.number("bytes"), .transient = true});
    const Slice state = part_of(states, stream, state_bytes);
    round.push_back({stream, Allocate{scratch}});
    round.push_back({stream, timed_kernel(settings, {state}, {state, whole_buffer(plan, scratch)})});
    round.push_back({stream, Release{scratch}});
  }
  for (std::uint64_t count = 0; count < settings.number("rounds"); ++count) {
    plan.threads[0].insert(plan.threads[0].end(), round.begin(), round.end());
  }
  return plan;
}

}  // namespace dispatchprobe::workload
