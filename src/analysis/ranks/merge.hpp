#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/ranks/job.hpp"
#include "model/report.hpp"

namespace dispatchprobe::analysis {

// What is kept of a file while the job's others are read.
struct Survey {
  Rank rank;
  std::vector<Window> windows;
  std::vector<std::string> warnings;
  std::vector<Participant> participants;
  std::optional<int> ranks_in_job;
};

// Gives the full report on one of the files. The standing is null where it has no communication.
using Describe = std::function<Report(std::size_t file, const Standing*)>;

// One report for a job that wrote these files (one or more). It describes the rank that holds the others up, or else
// the busiest, with the totals, windows and warnings of all, and with any kind of problem that only another rank has.
Report merge_ranks(std::vector<Survey> files, const Describe& describe);

}  // namespace dispatchprobe::analysis
