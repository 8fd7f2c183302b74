#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

// A copy queue runs in order. With each upload queued behind its own stream's copy back, none waits for another
// stream's kernel.
Rewrites rewrite_rotate(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = issue_rotated(rewritten);
  return if_changed(changed, std::move(rewritten),
                    "no thread issues copies and kernels to several streams, one stream at a time");
}

}  // namespace dispatchprobe::workload
