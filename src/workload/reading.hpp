#pragma once

#include <cstdint>
#include <optional>

#include "model/plan.hpp"

namespace dispatchprobe::workload {

// Runs the plan on the CPU, a step at a time, for the checksum that the GPU must match. It holds every buffer in
// host memory. Throws BadInput if a loop does not end.
std::uint64_t expected_checksum(const Plan& plan);

// The nodes of the tree that a traversal visits, unless there are more than `most`.
std::optional<std::uint64_t> count_tree_nodes(std::uint32_t roots, std::uint32_t depth, std::uint64_t most);

}  // namespace dispatchprobe::workload
