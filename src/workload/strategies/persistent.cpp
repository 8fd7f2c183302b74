#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_persistent(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = join_kernels(rewritten, Joining::persistent);
  return if_changed(changed, std::move(rewritten), "no timed kernels of one shape follow each other in a stream");
}

}  // namespace dispatchprobe::workload
