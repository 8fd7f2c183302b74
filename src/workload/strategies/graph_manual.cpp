#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_graph_manual(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = wrap_in_graphs(rewritten, GraphBuild::manual);
  return if_changed(changed, std::move(rewritten), "there is no stretch of five or more steps that a graph can hold");
}

}  // namespace dispatchprobe::workload
