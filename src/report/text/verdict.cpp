#include <fmt/core.h>

#include <algorithm>

#include "report/figures.hpp"
#include "report/text/sections.hpp"

namespace dispatchprobe::report {
namespace {

// Finding no problem is only good news where the time is accounted for.
std::string without_a_problem(const Report& report) {
  const Window& window = report.windows.front();
  if (const double unexplained = share_of_cause(window, Cause::unexplained); unexplained >= large_share) {
    return fmt::format("The recording does not say where {} of the time went.", format_percent(unexplained));
  }
  if (report.findings.empty()) return "No problem found.";
  const Finding& hint = report.findings.front();
  return fmt::format("No problem found{}. {}", hint.area == Area::kernels ? "" : ", only a hint", hint.headline);
}

// A `run`, whose trials are the truth whether or not it was traced.
std::string measured_verdict(const Report& report) {
  const Trial& baseline = report.trials.front();
  const Finding* problem = first_problem(report);
  const auto time_of = [](const Trial& trial) { return format_duration(trial.latency_ns.value_or(trial.pass_ns)); };
  const std::string now = time_of(baseline) + (baseline.latency_ns ? " for the urgent part" : " a pass");
  const auto best = std::ranges::find_if(report.trials, is_faster);
  const double saved = best == report.trials.end() ? 0 : 1 - 1 / best->speedup;
  if (problem && saved > 0) return fmt::format("{}; {} is within reach. {}", now, time_of(*best), problem->headline);
  if (problem) return fmt::format("{}. {}", now, problem->headline);
  if (saved >= large_share)
    return fmt::format("{}; {} is within reach, with {}.", now, time_of(*best), trial_name(*best));
  const auto counts = [](const Trial& trial) { return !trial.skipped && trial.verified; };
  if (std::none_of(report.trials.begin() + 1, report.trials.end(), counts)) {
    return joined({now + ".", report.windows.empty() ? "" : without_a_problem(report)}, " ");
  }
  // Trials alone cannot show that: the strategy that helps may not have been asked for.
  const char* conclusion = report.windows.empty() ? "" : " No problem found: dispatch is not the limit.";
  return fmt::format("{}.{} {}", now, conclusion,
                     saved > 0
                         ? fmt::format("The best strategy, {}, saves {}.", trial_name(*best), format_percent(saved))
                         : "No strategy tried was faster.");
}

std::string predicted_verdict(const Report& report) {
  const Window& window = report.windows.front();
  const Finding* problem = first_problem(report);
  const std::string unit = iteration_unit(report);
  const bool includes_profiler = window.untraced_basis == UntracedBasis::upper_bound;
  const std::string now = format_duration(per_iteration(window.untraced_ns, window));
  if (!problem || !problem->after_ns) {
    return fmt::format("{} {}{}. {}", now, unit, includes_profiler ? " under the profiler" : "",
                       problem ? problem->headline : without_a_problem(report));
  }
  const std::string after = format_duration(per_iteration(*problem->after_ns, window));
  const char* reach = problem->basis == Basis::twin ? "was reached by a twin" : "is within reach";
  if (includes_profiler) {
    return fmt::format("{} {}, from {} under the profiler. {}", window.iterations ? after + " " + unit : after, reach,
                       now, problem->headline);
  }
  return fmt::format("{} {}; {} {}. {}", now, unit, after, reach, problem->headline);
}

void write_no_work(Page& page, const Report& report) {
  if (report.totals.untimed + report.totals.unfinished > 0) {
    page.paragraph(
        {"The program issued GPU work, but none of it has GPU times, so it cannot be analysed.", Tone::strong});
    return;
  }
  page.paragraph({"This recording holds no GPU work: no kernel, copy or memset.", Tone::strong});
  page.gap();
  if (report.provenance.tracer == Tracer::dispatchprobe && !report.warnings.empty()) return;  // it knows why
  page.paragraph(report.warnings.empty() ? "The likely reasons:" : "See the warning below. Other likely reasons:");
  for (const char* reason : {
           "The program used no GPU, or none while it was being recorded.",
           "GPU activity was not asked for. PyTorch needs ProfilerActivity.CUDA, and Nsight Systems --trace=cuda.",
           "The work ran in a process that was not traced, or the process ended before its records were written.",
           "The profiler could not attach: its CUPTI does not fit the driver, or another profiler was there first.",
       }) {
    page.paragraph(reason, "  - ");
  }
}

void write_wrong_results(Page& page, const Report& report) {
  std::vector<std::string> wrong;
  for (const Trial& trial : report.trials) {
    if (!trial.skipped && !trial.verified) wrong.push_back(trial_name(trial));
  }
  if (wrong.empty()) return;
  page.paragraph({fmt::format("WRONG RESULT from {}: work was lost or ran out of order. Do not trust those times.",
                              joined(wrong, ", ")),
                  Tone::bad});
}

}  // namespace

void write_verdict(Page& page, const Report& report) {
  page.gap();
  write_wrong_results(page, report);
  if (!report.trials.empty() && report.mode == Mode::passes) {
    page.paragraph({measured_verdict(report), Tone::strong});
  } else if (!report.windows.empty()) {
    page.paragraph({predicted_verdict(report), Tone::strong});
  } else {
    write_no_work(page, report);
  }
}

}  // namespace dispatchprobe::report
