#pragma once

#include <string>
#include <vector>

#include "analysis/rules/subject.hpp"

namespace dispatchprobe::analysis {

// The waits that follow a download straight away.
std::vector<Index> find_read_backs(const Graph& graph);

// What the recording shows to stand in the way of capturing its iterations as a graph.
std::vector<std::string> obstacles_to_graphs(const Subject& subject);

}  // namespace dispatchprobe::analysis
