#include <algorithm>

#include "workload/ordering.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

// Those that are given work while a clock runs.
std::set<Index> urgent_streams(const Plan& plan) {
  std::set<Index> urgent;
  for (const Steps& steps : plan.threads) {
    bool timed = false;
    walk(steps, [&](const Step& step) {
      if (const auto* stopwatch = step.as<Stopwatch>()) timed = !stopwatch->stop;
      if (timed && is_stream_work(step)) urgent.insert(real_stream(plan, step.stream));
    });
  }
  return urgent;
}

}  // namespace

Rewrites rewrite_priority(const Plan& plan) {
  const std::set<Index> urgent = urgent_streams(plan);
  if (urgent.empty()) return does_not_apply("no work is marked as urgent by a clock");
  std::set<Index> others = streams_used(plan);
  std::erase_if(others, [&](Index stream) { return urgent.contains(stream); });
  if (others.empty()) return does_not_apply("the urgent work has no other stream to overtake");
  int rival = 0;  // the driver takes any number above 0 for 0
  for (const Index stream : others) rival = std::min(rival, plan.streams[stream].priority);

  Plan rewritten = plan;
  bool changed = false;
  for (const Index index : urgent) {
    PlanStream& stream = rewritten.streams[index];
    if (stream.kind == StreamKind::legacy || stream.kind == StreamKind::per_thread)
      return does_not_apply("the urgent work is in a default stream, which takes no priority");
    changed |= stream.priority >= rival;
    stream.priority = std::min(stream.priority, rival - 1);
  }
  return if_changed(changed, std::move(rewritten), "the urgent work has the higher priority already");
}

}  // namespace dispatchprobe::workload
