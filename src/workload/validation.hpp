#pragma once

#include <optional>

#include "model/plan.hpp"
#include "workload/step_checks.hpp"

namespace dispatchprobe::workload {

// The first reason that the plan cannot run on any GPU, or has no single result. It expects indices to be in range.
std::optional<Flaw> find_flaw(const Plan& plan);

}  // namespace dispatchprobe::workload
