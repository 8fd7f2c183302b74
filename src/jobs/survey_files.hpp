#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "analysis/options.hpp"
#include "analysis/ranks/merge.hpp"
#include "base/error.hpp"

namespace dispatchprobe::jobs {

// Both have an entry for each file.
struct SurveyedFiles {
  std::vector<analysis::Survey> surveys;
  std::vector<std::unique_ptr<Trace>> piped;  // null for a file that can be read again
};

// Reads them on all cores, with one trace in memory for each. Throws what the first bad file does.
SurveyedFiles survey_files(const std::vector<std::filesystem::path>& files, const analysis::Options& options);

// For work whose errors do not say which file they are about.
template <typename Work>
auto naming_file(const std::filesystem::path& file, Work work) {
  try {
    return work();
  } catch (const BadInput& error) {
    throw BadInput(file.string() + ": " + error.what());
  }
}

}  // namespace dispatchprobe::jobs
