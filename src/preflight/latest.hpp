#pragma once

#include <vector>

#include "preflight/fleet.hpp"

namespace dispatchprobe::preflight {

// Leaves each node's latest word on each of its GPUs, in order of node: jobs may check any of the GPUs each.
// Returns the newest failed result of each node whose failures are all cleared by that.
std::vector<FiledResult> keep_latest(std::vector<FiledResult>& results);

}  // namespace dispatchprobe::preflight
