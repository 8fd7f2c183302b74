#pragma once

#include <string>
#include <vector>

#include "model/report.hpp"

namespace dispatchprobe::analysis {

struct FileReport {
  std::string file;
  Report report;
};

// The one that a merged report describes.
std::size_t busiest_of(const std::vector<FileReport>& files);

// One report for a job that wrote these files (one or more). It describes the busiest, with the totals, windows and
// warnings of all, and with any kind of problem that only another rank has.
Report merge_ranks(std::vector<FileReport> files);

}  // namespace dispatchprobe::analysis
