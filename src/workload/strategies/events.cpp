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
      const auto note = [&](std::size_t earlier, const Slice&) {
        needed |= is_callback(steps[earlier]) && !is_callback(steps[index]);
      };
      hazards.add(index, accesses_of(plan, part), note, is_callback(steps[index]) ? 1 : 0);
    });
  }
  return needed;
}

// Returns the steps that wait for the callbacks outside the clocks, and do their work. The work of one that is timed
// stays so: it is done just before its clock stops.
Steps replace_callbacks(Plan& plan, Steps& steps) {
  Steps untimed;
  Steps timed;
  bool clock_runs = false;
  for (Step& step : std::exchange(steps, {})) {
    if (const auto* stopwatch = step.as<Stopwatch>()) {
      clock_runs = !stopwatch->stop;
      steps.insert(steps.end(), timed.begin(), timed.end());
      timed.clear();
    } else if (is_callback(step)) {
      const Index event = add_event(plan, "round");
      Steps& later = clock_runs ? timed : untimed;
      later.push_back({no_index, Sync{event}});
      later.push_back({no_index, std::exchange(step.action, RecordEvent{event}), step.line});
    }
    steps.push_back(std::move(step));
  }
  return untimed;
}

}  // namespace

// The issuing thread does each callback's work itself, once it has queued everything. One that serves urgent work has
// no such moment, so it gets a helper.
Rewrites rewrite_events(const Plan& plan) {
  Plan rewritten = plan;
  for (std::size_t thread = 0; thread < plan.threads.size(); ++thread) {
    Steps& steps = rewritten.threads[thread];
    if (later_work_needs_callback(plan, steps)) return does_not_apply("later work depends on what a callback does");
    Steps afterwards = replace_callbacks(rewritten, steps);
    if (std::ranges::none_of(steps, [](const Step& step) { return step.as<Stopwatch>() != nullptr; })) {
      steps.insert(steps.end(), afterwards.begin(), afterwards.end());
    } else if (!afterwards.empty()) {
      rewritten.threads.push_back(std::move(afterwards));
    }
  }
  const bool changed = rewritten.events.size() > plan.events.size();
  return if_changed(changed, std::move(rewritten), "no stream holds a callback");
}

}  // namespace dispatchprobe::workload
