#include "jobs/analyze.hpp"

#include "analysis/analyze.hpp"
#include "analysis/ranks/merge.hpp"
#include "jobs/inputs/find_traces.hpp"
#include "jobs/inputs/survey_files.hpp"
#include "measure/try_twin.hpp"

namespace dispatchprobe::jobs {
namespace {

Report analyze_found(const std::vector<TraceFile>& files, const analysis::Options& options, bool tries) {
  const auto tried = [&](const Trace& trace) {
    return tries ? std::optional<analysis::Tried>(measure::try_twin(trace, options)) : std::nullopt;
  };
  if (files.size() == 1) {
    const Trace trace = load_trace(files.front());
    return naming_file(files.front(), [&] { return analysis::analyze(trace, options, tried(trace)); });
  }
  return analysis::merge_ranks(survey_files(files, options), [&](std::size_t file, const analysis::Standing* standing) {
    const Trace trace = load_trace(files[file]);
    return analysis::describe(trace, options, tried(trace), standing);
  });
}

}  // namespace

Report analyze_files(const std::vector<std::filesystem::path>& paths, const analysis::Options& options, bool tries) {
  const FoundTraces found = find_traces(paths);
  Report report = analyze_found(found.files, options, tries);
  report.warnings.insert(report.warnings.begin(), found.warnings.begin(), found.warnings.end());
  report.totals.complete = report.totals.complete && found.complete;
  return report;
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
