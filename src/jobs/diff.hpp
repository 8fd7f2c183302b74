#pragma once

#include <filesystem>
#include <optional>

#include "analysis/options.hpp"
#include "jobs/gates.hpp"
#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

struct DiffRequest {
  std::filesystem::path before;  // each a recording, or a folder of ranks
  std::filesystem::path after;
  analysis::Options window;  // for both
  Output output;
  std::optional<double> fail_slower_percent;
  std::optional<double> fail_p99_percent;
  FailOn fail_on;  // judges `after` alone
};

// Prints the comparison, then enforces the gates.
void diff(const DiffRequest& request);

}  // namespace dispatchprobe::jobs
