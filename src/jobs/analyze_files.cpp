#include "jobs/analyze_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/analyze.hpp"
#include "jobs/load_trace.hpp"
#include "jobs/ranks.hpp"
#include "model/error.hpp"
#include "report/progress.hpp"

namespace dispatchprobe::jobs {
namespace {

// The file's own name, where that tells it from the others.
std::string label_among(const std::filesystem::path& file, const std::vector<std::filesystem::path>& files) {
  const bool unique = std::ranges::count(files, file.filename(), &std::filesystem::path::filename) == 1;
  return (unique ? file.filename() : file).string();
}

Report analyze_one_file(const std::filesystem::path& file, const analysis::Options& options) {
  const Trace trace = load_trace(file);
  try {
    return analysis::analyze(trace, options);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace

Report analyze_files(const std::vector<std::filesystem::path>& paths, const analysis::Options& options) {
  const std::vector<std::filesystem::path> files = list_traces(paths);
  std::vector<FileReport> reports;
  report::ProgressBar progress;
  for (const std::filesystem::path& file : files) {
    const std::string label = label_among(file, files);
    progress.show(static_cast<double>(reports.size()) / static_cast<double>(files.size()), "reading " + label);
    reports.push_back({label, analyze_one_file(file, options)});
  }
  return merge_ranks(std::move(reports));
}

}  // namespace dispatchprobe::jobs
