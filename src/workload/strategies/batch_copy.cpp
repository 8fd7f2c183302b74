#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_batch_copy(const Plan& plan) {
  Rewrites rewrites;
  for (const Mover mover : {Mover::batch_call, Mover::batch_call_overlapping}) {
    Plan rewritten = plan;
    const bool changed = replace_small_copies(
        rewritten, [](const Copy&) { return true; },
        [&](Index stream, std::vector<Copy> copies) -> Steps {
          return {{stream, CopyBatch{mover, std::move(copies)}}};
        });
    if (!changed) return does_not_apply("there is no run of small copies");
    rewrites.forms.push_back({std::move(rewritten), mover == Mover::batch_call ? "" : "overlap flag"});
  }
  return rewrites;
}

}  // namespace dispatchprobe::workload
