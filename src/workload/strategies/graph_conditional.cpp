#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_graph_conditional(const Plan& plan) {
  Plan rewritten = plan;
  bool changed = false;
  for_each_action<Conditional>(rewritten, [&](Conditional& conditional) {
    changed |= !conditional.in_graph;
    conditional.in_graph = true;
  });
  return if_changed(changed, std::move(rewritten), "the host decides no loop or branch");
}

}  // namespace dispatchprobe::workload
