#include "workload/ordering.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

// A graph's side streams start after what precedes it and end before what follows it. Events now have to say so.
void add_unwrapped(Plan& plan, Steps& steps, Index home, const Steps& body) {
  std::set<Index> sides = streams_used(plan, body);
  sides.erase(real_stream(plan, home));
  for (const Index side : sides) order_streams(plan, steps, home, side);
  steps.insert(steps.end(), body.begin(), body.end());
  for (const Index side : sides) order_streams(plan, steps, side, home);
}

}  // namespace

Rewrites rewrite_plain_launches(const Plan& plan) {
  Plan rewritten = plan;
  bool changed = false;
  for (Steps& steps : rewritten.threads) {
    Steps plain;
    for (const Step& step : steps) {
      const auto* graph = step.as<Graph>();
      if (graph == nullptr || graph->refresh == GraphRefresh::never) {
        plain.push_back(step);
        continue;
      }
      add_unwrapped(rewritten, plain, step.stream, graph->body);
      changed = true;
    }
    steps = std::move(plain);
  }
  return if_changed(changed, std::move(rewritten), "no graph is rebuilt each pass");
}

}  // namespace dispatchprobe::workload
