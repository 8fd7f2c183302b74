#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_pool(const Plan& plan) {
  Plan rewritten = plan;
  bool changed = false;
  const auto use_pool = [&](auto& action) {
    changed |= !action.pooled;
    action.pooled = true;
  };
  for_each_action<Allocate>(rewritten, use_pool);
  for_each_action<Release>(rewritten, use_pool);
  return if_changed(changed, std::move(rewritten), "nothing is allocated during a pass");
}

}  // namespace dispatchprobe::workload
