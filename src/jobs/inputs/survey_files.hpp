#pragma once

#include <vector>

#include "analysis/options.hpp"
#include "analysis/ranks/merge.hpp"
#include "base/error.hpp"
#include "jobs/inputs/load_trace.hpp"

namespace dispatchprobe::jobs {

// Reads them on all cores, with one trace in memory for each. Throws what the first bad file does.
std::vector<analysis::Survey> survey_files(const std::vector<TraceFile>& files, const analysis::Options& options);

// For work whose errors do not say which file they are about.
template <typename Work>
auto naming_file(const TraceFile& file, Work work) {
  try {
    return work();
  } catch (const BadInput& error) {
    throw BadInput(file.name.string() + ": " + error.what());
  }
}

}  // namespace dispatchprobe::jobs
