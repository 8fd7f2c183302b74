#include <algorithm>
#include <utility>

#include "workload/hazards.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

bool is_callback(const Step& step) { return step.stream != no_index && step.as<HostWork>() != nullptr; }

bool later_work_needs_callback(const Plan& plan, const Steps& steps) {
  Hazards hazards;
  bool needed = false;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const std::span<const Step> whole(&steps[index], 1);
    walk(whole, [&](const Step& part) {
      hazards.add(index, accesses_of(plan, part), [&](std::size_t earlier, const Slice&) {
        needed |= is_callback(steps[earlier]) && !is_callback(steps[index]);
      });
    });
  }
  return needed;
}

}  // namespace

// The issuing thread does each callback's work itself, once it has queued everything.
Rewrites rewrite_events(const Plan& plan) {
  Plan rewritten = plan;
  bool changed = false;
  for (Steps& steps : rewritten.threads) {
    if (later_work_needs_callback(plan, steps)) return does_not_apply("later work depends on what a callback does");
    if (std::ranges::any_of(steps, [](const Step& step) { return step.as<Stopwatch>() != nullptr; })) {
      return does_not_apply("it would move work out of the part that is timed");
    }
    Steps afterwards;
    for (Step& step : steps) {
      if (!is_callback(step)) continue;
      const Index event = add_event(rewritten, "round");
      afterwards.push_back({no_index, Sync{event}});
      afterwards.push_back({no_index, std::exchange(step.action, RecordEvent{event}), step.line});
      changed = true;
    }
    steps.insert(steps.end(), afterwards.begin(), afterwards.end());
  }
  return if_changed(changed, std::move(rewritten), "no stream holds a callback");
}

}  // namespace dispatchprobe::workload
