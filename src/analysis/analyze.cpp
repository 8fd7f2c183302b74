#include "analysis/analyze.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/attribution/attribution.hpp"
#include "analysis/attribution/range_names.hpp"
#include "analysis/counters/counters.hpp"
#include "analysis/critical_path.hpp"
#include "analysis/figures/figures.hpp"
#include "analysis/figures/tables.hpp"
#include "analysis/findings.hpp"
#include "analysis/picture/picture.hpp"
#include "analysis/ranks/merge.hpp"
#include "analysis/warnings.hpp"
#include "analysis/window/loops.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace dispatchprobe::analysis {
namespace {

// Each window costs a pass over the whole recording.
constexpr std::size_t most_windows = 64;

Window summary_of(const Graph& graph, const Predictor& predictor, const Coverage& busy, UntracedBasis basis) {
  const SteadyPart& part = graph.window;
  Window window{.process = graph.trace.processes[part.scope.process].id,
                .device = part.scope.device,
                .start_ns = part.span.start,
                .end_ns = part.span.end,
                .chosen_by = part.chosen_by,
                .marked = part.marked,
                .busy_ns = busy.total(),
                .untraced_ns = part.paced() ? part.span.length() : predictor.untraced(),
                .untraced_basis = basis,
                .replay_error = predictor.error(),
                .ledger = ledger_of(graph)};
  if (part.iterations() > 0) window.iterations = static_cast<std::int64_t>(part.iterations());
  for (const Task& task : graph.tasks) {
    const Operation& operation = graph.operation(task);
    if (operation.kind != OperationKind::kernel || !graph.on_device(task)) continue;
    window.kernels += operation.whole_graph ? 0 : 1;
    window.kernel_ns += span_of(task).length();
  }
  return window;
}

void diagnose(const Graph& graph, const Predictor& predictor, const Coverage& busy, std::span<const Delay> delays,
              const Options& options, const Standing* standing, Report& report) {
  const Trace& trace = graph.trace;
  std::vector<KernelGroup> kernels = group_kernels(graph);
  const std::vector<CounterSample> samples = samples_in(graph);
  report.counters = counter_figures(graph, samples);
  if (report.counters) lay_on_kernels(graph, samples, report.counters->interval_ns, kernels);
  const std::vector<MemoryUse> memory = memory_use(trace, graph.window, options);
  for (const MemoryUse& use : memory) report.memory.push_back(use.figure);
  const Coverage unexplained = unexplained_time(graph);
  const Subject subject{trace,
                        graph,
                        predictor,
                        report.windows.front(),
                        busy,
                        unexplained,
                        kernels,
                        delays,
                        find_gpu(trace, graph.window.scope.device),
                        standing,
                        report.counters ? &*report.counters : nullptr,
                        memory};
  add_findings(subject, report);
  for (std::string& warning : warnings_about(subject)) report.warnings.push_back(std::move(warning));
  if (!graph.window.chosen_by_user && !graph.window.of_passes) {
    report.start_up = describe_start_up(trace, graph.window);
    report.run = graph.window.run;
  }
  report.phases = graph.window.phases;
  report.steps = step_figures(graph, delays);
  report.gaps = gap_figures(busy, unexplained);
  report.overlap = overlap_figures(graph);
  if (const Exposure exposure = exposure_of(graph); exposure.worst != no_index)
    report.communication = {.total_ns = exposure.total_ns, .exposed_ns = exposure.exposed_ns};
  report.top_kernels = top_kernels(trace, kernels);
  report.top_copies = top_copies(graph);
  report.top_ranges = top_ranges(graph);
  report.fusion_candidates = fusion_candidates(graph);
  report.timeline = timeline_of(graph);
  attribute(subject, report);
  if (options.picture) report.picture = picture_of(subject, report);
}

// The verdict is about the program, so a phase that is not described may not hide a problem.
std::optional<Finding> problem_in(const Trace& trace, SteadyPart part, const Options& options) {
  Graph graph = build_graph(trace, std::move(part), options.communication);
  const UntracedBasis basis = charge_tracer(graph);
  const std::vector<Delay> delays = explain_slow_steps(graph);
  const Predictor predictor(graph);
  const Coverage busy = busy_time(graph);
  Report report{.windows = {summary_of(graph, predictor, busy, basis)}};
  add_findings({trace, graph, predictor, report.windows.front(), busy, unexplained_time(graph), group_kernels(graph),
                delays, find_gpu(trace, graph.window.scope.device)},
               report);
  if (report.findings.empty() || report.findings.front().level != Level::problem) return std::nullopt;
  return std::move(report.findings.front());
}

// A rank that is not described has no phases in the report, so their problems join its findings.
void look_at_other_phases(const Trace& trace, std::vector<SteadyPart> parts, const Options& options, bool is_described,
                          Report& report) {
  for (SteadyPart& part : parts) {
    const auto phase = std::ranges::find(report.phases, part.span.start, &Phase::start_ns);
    if (phase == report.phases.end() || phase->unrecorded) continue;
    std::optional<Finding> found = problem_in(trace, std::move(part), options);
    if (!found) continue;
    phase->problem = {found->code, found->headline, found->cost_ns};
    if (is_described) continue;
    found->summary += fmt::format(" That is in the phase that starts at {}.", format_duration(phase->start_ns));
    adopt_problem(std::move(*found), report.findings);
  }
}

[[noreturn]] void refuse_options(const Trace& trace, const Options& options) {
  if (options.range.empty()) {
    const Nanos last = std::ranges::max(trace.operations, {}, &Operation::end).end;
    throw BadInput(fmt::format("There is no GPU work between --from and --to. This recording's runs from {} to {}.",
                               format_duration(trace.operations.front().start), format_duration(last)));
  }
  std::set<NameId> used;
  for (const Range& range : trace.ranges) used.insert(range.name);
  const std::string name = printable(options.range);
  if (used.empty())
    throw BadInput(fmt::format(
        "There is no range '{}': this recording has no ranges. Use --from and --to, or mark the steps with NVTX.",
        name));
  std::set<std::string> patterns;
  for (const NameId id : used) {
    if (trace.names[id] == options.range)
      throw BadInput(
          fmt::format("No GPU work is issued inside range '{}'. Name a range that holds launches or copies.", name));
    patterns.insert(without_numbers(trace.names[id]));
  }
  constexpr std::size_t most_offered = 2000;
  std::vector<std::string_view> known(patterns.begin(), patterns.end());
  known.resize(std::min(known.size(), most_offered));
  throw BadInput(fmt::format("There is no range '{}'. {}", name, suggestion(name, known)));
}

// What can be said before any window is chosen.
Report outline_of(const Trace& trace, const std::optional<Tried>& tried) {
  Report report{.provenance = trace.provenance,
                .machine = trace.machine,
                .totals = totals_of(trace),
                .trials = trace.trials,
                .warnings = trace.warnings};
  if (!trace.trials.empty()) report.mode = Mode::passes;
  if (tried) report.twin = tried->outcome;
  if (tried && tried->outcome.why_unused.empty()) report.mode = Mode::twin;
  if (tried && !tried->trials.empty()) report.trials = tried->trials;
  if (trace.complete && !report.totals.complete) {
    report.warnings.emplace_back(
        "A graph was launched while GPU records were off, so its kernels are not counted. Record with --every-step.");
  }
  if (trace.skipped_records > 0) {
    report.warnings.push_back(fmt::format("{} damaged or dropped by the tracer, and left out.",
                                          counted(trace.skipped_records, "record was", "records were")));
  }
  return report;
}

// Describes the standing's scope, or else the busiest. Adds to `participants`, unless that is null.
Report examine(const Trace& trace, const Options& options, const std::optional<Tried>& tried, const Standing* standing,
               std::vector<Participant>* participants) {
  Report report = outline_of(trace, tried);
  std::vector<Scope> scopes = scopes_of(trace);
  if (scopes.size() > most_windows) {
    report.warnings.push_back(fmt::format("Of {} pairs of a process and a device, only the {} busiest have a window.",
                                          format_count(scopes.size()), most_windows));
    scopes.resize(most_windows);
  }
  if (standing != nullptr) std::ranges::stable_partition(scopes, [&](Scope scope) { return scope == standing->scope; });
  for (const Scope scope : scopes) {
    std::optional<SteadyPart> part = find_window(trace, scope, options);
    if (!part) continue;
    if (report.windows.empty() && report.mode != Mode::twin)
      report.mode = part->of_passes ? Mode::passes : Mode::program;
    // A rank that sleeps while the others wait for it is stalling, however regular its sleep.
    if (standing != nullptr && standing->job.fault && !standing->job.fault->paced) part->pauses.clear();
    std::vector<SteadyPart> rivals = std::move(part->rivals);
    Graph graph = build_graph(trace, std::move(*part), options.communication);
    const UntracedBasis basis = charge_tracer(graph);
    const std::vector<Delay> delays = report.windows.empty() ? explain_slow_steps(graph) : std::vector<Delay>();
    const Predictor predictor(graph);
    const Coverage busy = busy_time(graph);
    report.windows.push_back(summary_of(graph, predictor, busy, basis));
    if (report.windows.size() == 1) {
      diagnose(graph, predictor, busy, delays, options, standing, report);
      look_at_other_phases(trace, std::move(rivals), options, participants == nullptr, report);
    }
    if (participants == nullptr) continue;
    if (std::optional<Participant> one = participant_of(graph, predictor)) participants->push_back(std::move(*one));
  }
  if (report.windows.empty() && !scopes.empty()) refuse_options(trace, options);
  for (const Trial& trial : tried ? std::span<const Trial>(tried->inapplicable) : std::span<const Trial>()) {
    if (std::ranges::count(report.findings, trial.strategy, &Finding::strategy) > 0) report.trials.push_back(trial);
  }
  return report;
}

// Whether it has several processes or devices, which may communicate.
bool holds_a_job(const Trace& trace, const Options& options) {
  const auto elsewhere = [&](const Stream& stream) {
    return !Scope{trace.streams.front().process, trace.streams.front().device}.holds(stream);
  };
  return std::ranges::any_of(trace.streams, elsewhere) &&
         std::ranges::any_of(trace.names, [&](const std::string& name) {
           return origin_of(name, options.communication) == KernelOrigin::communication;
         });
}

}  // namespace

Report analyze(const Trace& trace, const Options& options) { return analyze(trace, options, std::nullopt); }

Report analyze(const Trace& trace, const Options& options, const std::optional<Tried>& tried) {
  if (!holds_a_job(trace, options)) return describe(trace, options, tried, nullptr);
  return merge_ranks({survey(trace, options)}, [&](std::size_t /*file*/, const Standing* standing) {
    return describe(trace, options, tried, standing);
  });
}

Survey survey(const Trace& trace, Options options) {
  options.picture = false;
  Survey found;
  Report report = examine(trace, options, std::nullopt, nullptr, &found.participants);
  for (Finding& finding : report.findings) finding.calls = std::vector<Index>();  // frees them: the trace will be gone
  found.rank = {.number = trace.provenance.rank, .totals = report.totals, .findings = std::move(report.findings)};
  found.ranks_in_job = trace.provenance.ranks_in_job;
  found.windows = std::move(report.windows);
  found.warnings = std::move(report.warnings);
  return found;
}

Report describe(const Trace& trace, const Options& options, const std::optional<Tried>& tried,
                const Standing* standing) {
  return examine(trace, options, tried, standing, nullptr);
}

}  // namespace dispatchprobe::analysis
