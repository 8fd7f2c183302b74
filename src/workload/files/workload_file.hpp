#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "model/plan.hpp"

namespace dispatchprobe::workload {

inline constexpr int workload_format = 1;
inline constexpr std::size_t most_workload_file_bytes = 4 * mebibyte;

struct TitledPlan {
  std::string title;
  Plan plan;
};

// A sound plan from the TOML of docs/workloads.md. Throws BadInput, starting with the file's name and the line.
TitledPlan parse_workload(std::string_view text, const std::string& file_name);

}  // namespace dispatchprobe::workload
