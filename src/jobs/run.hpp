#pragma once

#include <filesystem>
#include <string>

#include "jobs/gates.hpp"
#include "jobs/output.hpp"
#include "measure/trials.hpp"
#include "workload/patterns/settings.hpp"

namespace dispatchprobe::jobs {

struct RunRequest {
  std::string pattern;
  workload::OptionValues options;  // a numeric one may hold a comma-separated list
  std::filesystem::path workload_file;
  measure::TrialSettings trials;
  std::filesystem::path recording;  // where to keep it, if anywhere
  Output output;
  FailOn fail_on;
};

// Times the workload and its rewrites, prints the report or the sweep, and then enforces the gates.
void run(const RunRequest& request);

}  // namespace dispatchprobe::jobs
