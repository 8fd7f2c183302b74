#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/plan.hpp"
#include "twin/excerpt.hpp"

namespace dispatchprobe::twin {

// Gives a plan the streams that an excerpt uses, in the order of their making, which decides their hardware channels.
class StreamMap {
 public:
  StreamMap(const analysis::Graph& graph, const Excerpt& excerpt, Plan& plan);

  // The plan's stream for one of the recording's, or no_index if the excerpt does not use it.
  Index of(Index recorded) const;

  // The recorded stream that a call's tasks were issued to. A graph's branches show up in streams of the driver's own.
  Index home_of(std::span<const Index> tasks) const;

  // A stream that only shapes the graphs launched into `home`.
  Index branch(Index home, std::size_t number);

 private:
  Index stream_of(Index task) const { return graph_.operation(graph_.tasks[task]).stream; }

  const analysis::Graph& graph_;
  Plan& plan_;
  std::vector<bool> named_;  // by a call, or by work outside a graph
  std::map<Index, Index> streams_;
  std::map<std::pair<Index, std::size_t>, Index> branches_;
};

}  // namespace dispatchprobe::twin
