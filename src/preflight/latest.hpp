#pragma once

#include <vector>

#include "preflight/fleet.hpp"

namespace dispatchprobe::preflight {

// Leaves each node's latest word on each of its GPUs, in order of node: jobs may check any of the GPUs each.
void keep_latest(std::vector<FiledResult>& results);

}  // namespace dispatchprobe::preflight
