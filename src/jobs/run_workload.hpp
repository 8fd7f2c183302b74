#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/options.hpp"
#include "jobs/trials.hpp"
#include "model/report.hpp"
#include "workload/files/workload_file.hpp"
#include "workload/patterns/settings.hpp"

namespace dispatchprobe::jobs {

struct RunRequest {
  std::string pattern;
  workload::OptionValues options;  // a numeric one may hold a comma-separated list
  std::filesystem::path workload_file;
  TrialSettings trials;
  std::filesystem::path recording;  // where to keep it, if anywhere
};

// The request's pattern or file, with one value for each option. Throws BadInput.
workload::TitledPlan requested_plan(const RunRequest& request, const workload::OptionValues& options);

// Times the workload and its rewrites, traces it, and diagnoses the recording.
Report run_workload(const RunRequest& request, const analysis::Options& options = {});

// A pattern's options, for the command line.
struct OptionHelp {
  std::string name;
  std::string value_name;  // empty for a flag
  std::string help;
};
std::vector<OptionHelp> pattern_option_help();

}  // namespace dispatchprobe::jobs
