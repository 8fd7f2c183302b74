#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_graph_pdl(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = start_kernels_early(rewritten) && wrap_in_graphs(rewritten, GraphBuild::captured);
  return if_changed(changed, std::move(rewritten), "there is no chain of timed kernels that a graph can hold");
}

}  // namespace dispatchprobe::workload
