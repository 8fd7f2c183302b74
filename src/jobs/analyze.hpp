#pragma once

#include <filesystem>
#include <vector>

#include "analysis/options.hpp"
#include "jobs/gates.hpp"
#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

struct AnalyzeRequest {
  std::vector<std::filesystem::path> paths;
  analysis::Options window;
  Output output;
  FailOn fail_on;
  bool tries = false;
};

// Prints the report, then enforces the gates. For the samples that `watch` kept, it prints their summary.
void analyze(AnalyzeRequest request);

// One report for the given files, and for the recordings directly inside the given folders. Throws BadInput.
// The twin is of the file that the report describes. Trying it can also throw NoGpu and RunFailed.
Report analyze_files(const std::vector<std::filesystem::path>& paths, const analysis::Options& options,
                     bool tries = false);

}  // namespace dispatchprobe::jobs
