#include "jobs/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/analyze.hpp"
#include "formats/text_reader.hpp"
#include "measure/sweep.hpp"
#include "report/progress.hpp"
#include "report/sweep_report.hpp"
#include "store/reader.hpp"
#include "store/writer.hpp"
#include "workload/patterns/patterns.hpp"

namespace dispatchprobe::jobs {
namespace {

workload::TitledPlan read_workload_file(const std::filesystem::path& path, const workload::OptionValues& options) {
  for (const auto& [name, value] : options) {
    if (name.ends_with("connections")) continue;
    throw BadInput(fmt::format("--{} shapes patterns only. Change it in {}.", name, path.string()));
  }
  const std::string text = formats::read_text_file(path, workload::most_workload_file_bytes);
  workload::TitledPlan workload = workload::parse_workload(text, path.string());
  workload::set_connections(workload.plan, workload::Settings(options));
  return workload;
}

Provenance provenance_of(const workload::TitledPlan& workload) {
  Provenance provenance{
      .title = workload.title, .iteration_range = pass_range_name, .synthetic = true, .timed_kernels = true};
  for_each_kernel(workload.plan, [&](const Kernel& kernel) { provenance.timed_kernels &= kernel.body == Body::timed; });
  return provenance;
}

workload::TitledPlan requested_plan(const RunRequest& request, const workload::OptionValues& options) {
  if (!request.workload_file.empty()) return read_workload_file(request.workload_file, options);
  const workload::Pattern& pattern = workload::pattern_named(request.pattern);
  return {workload::title_of(pattern, options), workload::build_plan(pattern, options)};
}

// The report is made from the file, so `analyze` gives the same one later.
Report run_workload(const RunRequest& request, const analysis::Options& options) {
  workload::TitledPlan workload = requested_plan(request, request.options);
  refuse_overwriting("-o", request.recording, {request.workload_file});
  const platform::TemporaryFolder scratch;
  platform::PendingFile recording(request.recording.empty() ? scratch.path() / "run.dprobe" : request.recording,
                                  platform::Readers::owner);
  store::ClosingFacts facts{provenance_of(workload)};
  {
    report::ProgressBar bar;
    measure::TrialRunner runner(
        request.trials, [&](double share, std::string_view doing) { bar.show(share, doing); }, recording.path());
    facts.trials = runner.measure(std::move(workload.plan));
    facts.machine = runner.pool().machine();
    if (const auto why_not = runner.record()) {
      facts.warnings.push_back(
          fmt::format("The strategies were timed, but nothing was traced, so no cause is named: {}", *why_not));
    }
    facts.counters = runner.counters().records();
    std::ranges::copy(runner.counters().warnings(), std::back_inserter(facts.warnings));
  }
  store::end_recording(recording.path(), facts);
  const Trace trace = store::read_recording(recording.path());
  recording.commit();
  return analysis::analyze(trace, options);
}

void print_sweep(const Sweep& sweep, const Output& output) {
  print(output.format == Format::json  ? report::render_sweep_json(sweep)
        : output.format == Format::csv ? report::render_sweep_csv(sweep)
                                       : report::render_sweep_text(sweep, stdout_style(output)));
}

void run_as_sweep(const RunRequest& request, PageFile& page) {
  if (!request.recording.empty() || !request.fail_on.empty() || request.trials.counter_interval) {
    throw BadInput(
        "a sweep or a CSV table is timed but not traced, so -o, --fail-on and --counters do not apply. Run one "
        "combination for those.");
  }
  const Sweep sweep = measure::run_sweep(request.options, std::bind_front(requested_plan, request), request.trials);
  print_sweep(sweep, request.output);
  page.write(sweep);
  for (const Sweep::Cell& cell : sweep.cells) measure::require_verified(cell.trials);
}

}  // namespace

void run(const RunRequest& request) {
  if (request.pattern.empty() == request.workload_file.empty()) {
    throw BadInput(
        "run takes either --pattern NAME or --workload FILE. Try 'dispatchprobe run --pattern h2d-k-d2h'; "
        "'dispatchprobe list' has the others.");
  }
  PageFile page(request.output.html, {request.recording, request.workload_file});
  if (measure::is_sweep(request.options) || request.output.format == Format::csv) return run_as_sweep(request, page);
  const Report report = run_workload(request, {.picture = page.wanted()});
  print_report(report, request.output);
  page.write(report);
  measure::require_verified(report.trials);
  enforce_fail_on(request.fail_on, report);
}

}  // namespace dispatchprobe::jobs
