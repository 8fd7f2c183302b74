#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_pool(const Plan& plan) {
  Plan rewritten = plan;
  bool changed = false;
  drop_implied_syncs(rewritten, Implier::release);
  const auto use_pool = [&](Step& step, auto* action) {
    if (action == nullptr || action->pooled) return;
    action->pooled = changed = true;
    step.pace = 0;  // it stood for the call that is gone
  };
  for (Steps& steps : rewritten.threads) {
    for (Step& step : steps) {
      use_pool(step, step.as<Allocate>());
      use_pool(step, step.as<Release>());
    }
  }
  return if_changed(changed, std::move(rewritten), "nothing is allocated during a pass");
}

}  // namespace dispatchprobe::workload
