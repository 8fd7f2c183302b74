#pragma once

#include <vector>

#include "model/fleet.hpp"

namespace dispatchprobe::preflight {

// GPUs pair up in the order that they were checked, whatever their numbers. A change within a probe's tolerance is
// none.
std::vector<ProbePair> pair_probes(const CheckResult& before, const CheckResult& after);

}  // namespace dispatchprobe::preflight
