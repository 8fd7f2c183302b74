#pragma once

#include <filesystem>
#include <vector>

#include "analysis/options.hpp"
#include "model/report.hpp"

namespace dispatchprobe::jobs {

// One report for the given files, and for the recordings directly inside the given folders. Throws BadInput.
Report analyze_files(const std::vector<std::filesystem::path>& paths, const analysis::Options& options);

}  // namespace dispatchprobe::jobs
