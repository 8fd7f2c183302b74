#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_pdl(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = start_kernels_early(rewritten);
  return if_changed(changed, std::move(rewritten), "no timed kernel directly follows another in its stream");
}

}  // namespace dispatchprobe::workload
