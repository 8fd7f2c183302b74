#pragma once

#include <span>
#include <vector>

#include "preflight/fleet.hpp"

namespace dispatchprobe::preflight {

// The nodes that show fewer GPUs than they did before, or than like nodes do. It needs the replaced results too.
std::vector<FleetTrouble> find_lost_gpus(std::span<const FiledResult> results);

}  // namespace dispatchprobe::preflight
