#pragma once

#include <string>
#include <vector>

#include "analysis/rules/subject.hpp"

namespace dispatchprobe::analysis {

// What the recording shows to stand in the way of capturing its iterations as a graph.
std::vector<std::string> obstacles_to_graphs(const Subject& subject);

}  // namespace dispatchprobe::analysis
