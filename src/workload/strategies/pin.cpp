#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_pin(const Plan& plan) {
  Plan rewritten = plan;
  bool changed = false;
  for (Buffer& buffer : rewritten.buffers) {
    if (buffer.memory != Memory::pageable) continue;
    buffer.memory = Memory::pinned;
    changed = true;
  }
  drop_implied_syncs(rewritten, Implier::pageable_copy);
  return if_changed(changed, std::move(rewritten), "no buffer is pageable");
}

}  // namespace dispatchprobe::workload
