#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_gather(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = replace_small_copies(
      rewritten, [&](const Copy& copy) { return !is_pageable(plan, copy); },
      [](Index stream, std::vector<Copy> copies) -> Steps {
        return {{stream, CopyBatch{Mover::kernel, std::move(copies)}}};
      });
  return if_changed(changed, std::move(rewritten), "there is no run of small copies in memory that a kernel can reach");
}

}  // namespace dispatchprobe::workload
