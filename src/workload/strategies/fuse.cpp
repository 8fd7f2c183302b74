#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

// There is no barrier between the parts: it stands for kernels whose blocks each depend on their own data alone.
Rewrites rewrite_fuse(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = join_kernels(rewritten, Joining::fused);
  return if_changed(changed, std::move(rewritten), "no timed kernels of one shape follow each other in a stream");
}

}  // namespace dispatchprobe::workload
