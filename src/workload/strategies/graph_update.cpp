#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_graph_update(const Plan& plan) {
  Rewrites rewrites;
  for (const GraphRefresh refresh : {GraphRefresh::update_nodes, GraphRefresh::update_graph}) {
    Plan rewritten = plan;
    bool changed = false;
    for (Steps& steps : rewritten.threads) {
      for (Step& step : steps) {
        auto* graph = step.as<Graph>();
        if (graph == nullptr || graph->refresh == GraphRefresh::never || graph->refresh == refresh) continue;
        graph->refresh = refresh;
        step.pace = 0;  // it stood for the rebuilding
        changed = true;
      }
    }
    if (changed)
      rewrites.forms.push_back(
          {std::move(rewritten), refresh == GraphRefresh::update_nodes ? "by node" : "whole graph"});
  }
  return rewrites.forms.empty() ? does_not_apply("no graph is rebuilt each pass") : rewrites;
}

}  // namespace dispatchprobe::workload
