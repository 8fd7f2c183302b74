#pragma once

#include <span>
#include <string>

#include "model/plan.hpp"

namespace dispatchprobe::workload {

struct WorkloadLabels {
  std::string title;
  std::vector<std::string> remarks;    // comments at the top
  std::span<const std::string> names;  // comments beside kernels, by tag; may be empty
};

// A plan of the steps that a twin has, as a file for parse_workload. Steps that repeat with about the same times are
// written once, with their mean times.
std::string write_workload(const Plan& plan, const WorkloadLabels& labels);

}  // namespace dispatchprobe::workload
