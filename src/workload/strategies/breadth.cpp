#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_breadth(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = issue_breadth_first(rewritten);
  return if_changed(changed, std::move(rewritten), "no thread issues to several streams, one stream at a time");
}

}  // namespace dispatchprobe::workload
