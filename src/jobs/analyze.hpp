#pragma once

#include <filesystem>
#include <vector>

#include "analysis/options.hpp"
#include "model/report.hpp"

namespace dispatchprobe::jobs {

enum class Trying { no, on_a_twin };

// One report for the given files, and for the recordings directly inside the given folders. Throws BadInput.
// The twin is of the file that the report describes. Trying it can also throw NoGpu and RunFailed.
Report analyze_files(const std::vector<std::filesystem::path>& paths, const analysis::Options& options,
                     Trying trying = Trying::no);

}  // namespace dispatchprobe::jobs
