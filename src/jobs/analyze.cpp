#include "jobs/analyze.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/analyze.hpp"
#include "analysis/ranks.hpp"
#include "base/error.hpp"
#include "jobs/load_trace.hpp"
#include "measure/try_twin.hpp"
#include "report/progress.hpp"

namespace dispatchprobe::jobs {
namespace {

// The file's own name, where that tells it from the others.
std::string label_among(const std::filesystem::path& file, const std::vector<std::filesystem::path>& files) {
  const bool unique = std::ranges::count(files, file.filename(), &std::filesystem::path::filename) == 1;
  return (unique ? file.filename() : file).string();
}

Report analyze_one_file(const std::filesystem::path& file, const Trace& trace, const analysis::Options& options) {
  try {
    return analysis::analyze(trace, options);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace

Report analyze_files(const std::vector<std::filesystem::path>& paths, const analysis::Options& options, bool tries) {
  const std::vector<std::filesystem::path> files = list_traces(paths);
  std::vector<analysis::FileReport> reports;
  std::optional<Trace> trace;
  report::ProgressBar progress;
  for (const std::filesystem::path& file : files) {
    const std::string label = label_among(file, files);
    progress.show(static_cast<double>(reports.size()) / static_cast<double>(files.size()), "reading " + label);
    trace.reset();  // one at a time is in memory
    reports.push_back({label, analyze_one_file(file, trace.emplace(load_trace(file)), options)});
  }
  progress.clear();
  if (tries) {
    const std::size_t described = analysis::busiest_of(reports);
    if (described + 1 != files.size()) trace = load_trace(files[described]);
    reports[described].report = analysis::analyze(trace.value(), options, measure::try_twin(trace.value(), options));
  }
  return analysis::merge_ranks(std::move(reports));
}

void analyze(AnalyzeRequest request) {
  PageFile page(request.output.html, request.paths);
  request.window.picture = page.wanted();
  const Report report = analyze_files(request.paths, request.window, request.tries);
  print_report(report, request.output);
  page.write(report);
  enforce_fail_on(request.fail_on, report);
}

}  // namespace dispatchprobe::jobs
