#include "jobs/analyze.hpp"

#include "analysis/analyze.hpp"
#include "analysis/ranks/merge.hpp"
#include "jobs/load_trace.hpp"
#include "jobs/survey_files.hpp"
#include "measure/try_twin.hpp"

namespace dispatchprobe::jobs {

Report analyze_files(const std::vector<std::filesystem::path>& paths, const analysis::Options& options, bool tries) {
  const auto tried = [&](const Trace& trace) {
    return tries ? std::optional<analysis::Tried>(measure::try_twin(trace, options)) : std::nullopt;
  };
  const std::vector<std::filesystem::path> files = list_traces(paths);
  if (files.size() == 1) {
    const Trace trace = load_trace(files.front());
    return naming_file(files.front(), [&] { return analysis::analyze(trace, options, tried(trace)); });
  }
  SurveyedFiles surveyed = survey_files(files, options);
  return analysis::merge_ranks(std::move(surveyed.surveys), [&](std::size_t file, const analysis::Standing* standing) {
    const Trace trace = surveyed.piped[file] ? std::move(*surveyed.piped[file]) : load_trace(files[file]);
    return analysis::describe(trace, options, tried(trace), standing);
  });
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
