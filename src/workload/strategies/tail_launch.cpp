#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_tail_launch(const Plan& plan) {
  Plan rewritten = plan;
  bool changed = join_kernels(rewritten, Joining::tail_launch);
  for (Steps& steps : rewritten.threads) {
    for (Step& step : steps) {
      const auto* loop = step.as<Conditional>();
      if (loop == nullptr || !loop->loops) continue;
      KernelChain chain{.joining = Joining::tail_launch, .repeat_while = loop->condition};
      for (const Step& inner : guarded_body(*loop)) chain.kernels.push_back(*inner.as<Kernel>());
      if (chain.kernels.empty()) continue;
      step.action = std::move(chain);
      changed = true;
    }
  }
  return if_changed(changed, std::move(rewritten), "no timed kernels follow each other in a stream or a loop");
}

}  // namespace dispatchprobe::workload
