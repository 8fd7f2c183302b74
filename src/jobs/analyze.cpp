#include "jobs/analyze.hpp"

#include <fmt/core.h>

#include "analysis/analyze.hpp"
#include "analysis/ranks/merge.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "jobs/inputs/find_traces.hpp"
#include "jobs/inputs/survey_files.hpp"
#include "measure/try_twin.hpp"
#include "watch/saved_samples.hpp"
#include "watch/summary.hpp"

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

Report report_on_traces(const FoundTraces& found, const analysis::Options& options, bool tries) {
  Report report = analyze_found(found.files, options, tries);
  report.warnings.insert(report.warnings.begin(), found.warnings.begin(), found.warnings.end());
  report.totals.complete = report.totals.complete && found.complete;
  return report;
}

bool holds_watch_samples(const TraceFile& file) { return watch::holds_samples(file.path, file.name.string()); }

watch::Summary summarize_samples(const FoundTraces& found, const AnalyzeRequest& request) {
  const analysis::Options& window = request.window;
  if (request.tries || !request.fail_on.empty() || !window.range.empty() || !window.communication.empty()) {
    throw BadInput(
        "--try, --fail-on, --range and --communication need a trace, and these are samples from 'watch'. Record the "
        "program with 'dispatchprobe trace'.");
  }
  watch::Summary summary{.warnings = found.warnings};
  std::optional<Nanos> began;
  const auto take = [&](const watch::Sample& sample) {
    if (!began) began = sample.time - sample.interval;
    const Nanos middle = sample.time - sample.interval / 2 - *began;
    if (middle >= window.from.value_or(middle) && middle <= window.to.value_or(middle)) summary.add(sample);
  };
  for (const TraceFile& file : found.files) {
    const std::string name = file.name.string();
    if (!holds_watch_samples(file)) {
      throw BadInput(fmt::format("{} has no samples from 'watch', as the first file does. Give it by itself.", name));
    }
    if (const std::size_t skipped = watch::read_samples(file.path, name, take); skipped > 0) {
      summary.warnings.push_back(fmt::format("{} is cut short or damaged in {}. Only whole samples were read.", name,
                                             counted(skipped, "place")));
    }
  }
  if (summary.samples > 0) return summary;
  if (began) throw BadInput("no sample lies between --from and --to. Both count from the start of the first.");
  throw BadInput(
      fmt::format("{} has no whole sample: it is cut short, or its fields are not as in watch.schema.json. Keep the "
                  "samples again with 'watch -o FILE'.",
                  found.files.front().name.string()));
}

}  // namespace

Report analyze_files(const std::vector<std::filesystem::path>& paths, const analysis::Options& options, bool tries) {
  return report_on_traces(find_traces(paths), options, tries);
}

void analyze(AnalyzeRequest request) {
  PageFile page(request.output.html, request.paths);
  request.window.picture = page.wanted();
  const FoundTraces found = find_traces(request.paths);
  if (holds_watch_samples(found.files.front())) {
    const watch::Summary summary = summarize_samples(found, request);
    print(request.output.format == Format::json ? watch::render_json(summary)
                                                : watch::render_text(summary, stdout_style(request.output)));
    page.write(summary);
    return;
  }
  const Report report = report_on_traces(found, request.window, request.tries);
  print_report(report, request.output);
  page.write(report);
  enforce_fail_on(request.fail_on, report);
}

}  // namespace dispatchprobe::jobs
