#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/figures.hpp"
#include "report/sections/sections.hpp"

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

// Its figures, and then the reason.
using Verdict = std::pair<std::string, std::string>;

// A `run`, whose trials are the truth whether or not it was traced.
Verdict measured_verdict(const Report& report) {
  const Trial& baseline = report.trials.front();
  const Finding* problem = first_problem(report);
  const auto time_of = [](const Trial& trial) { return format_duration(trial.latency_ns.value_or(trial.pass_ns)); };
  const std::string now = time_of(baseline) + (baseline.latency_ns ? " for " + latency_name(baseline) : " a pass");
  const auto best = std::ranges::find_if(report.trials, is_faster);
  const double saved = best == report.trials.end() ? 0 : 1 - 1 / best->speedup;
  if (problem && saved > 0) return {fmt::format("{}; {} is within reach.", now, time_of(*best)), problem->headline};
  if (problem) return {now + ".", problem->headline};
  if (saved >= large_share) {
    return {fmt::format("{}; {} is within reach, with {}.", now, time_of(*best), trial_name(*best)),
            fmt::format("The recording does not show why. For the change, see 'dispatchprobe explain {}'.",
                        best->strategy)};
  }
  const auto counts = [](const Trial& trial) { return !trial.skipped && trial.verified; };
  if (std::none_of(report.trials.begin() + 1, report.trials.end(), counts))
    return {now + ".", report.windows.empty() ? "" : without_a_problem(report)};
  // Trials alone cannot show that: the strategy that helps may not have been asked for.
  return {now + ".",
          joined({report.windows.empty() ? "" : "No problem found: dispatch is not the limit.",
                  saved > 0 ? fmt::format("The best strategy, {}, saves {}.", trial_name(*best), format_percent(saved))
                            : "No strategy tried was faster."},
                 " ")};
}

// The finding's headline has the usual step and the slow ones, and any mean would hide them.
std::string gain_without_slow_steps(const Report& report, const Finding& finding) {
  if (!finding.speedup || finding.basis == Basis::none) return "";
  const bool bounded = report.windows.front().untraced_basis == UntracedBasis::upper_bound;
  return fmt::format("Without those delays {} {}{} as fast ({}).",
                     is_paced(report) ? fmt::format("the {} together are", plural_of_step(report)) : "the run is",
                     bounded ? "at most " : "", format_speedup(*finding.speedup),
                     finding.basis == Basis::twin ? "measured on a stand-in of your program" : name_of(finding.basis));
}

// The time of a step, or of all the work where it has none, and what the first problem's fix makes of it.
std::string step_now_and_after(const Report& report) {
  const Window& window = report.windows.front();
  const Finding* problem = first_problem(report);
  const bool paced = is_paced(report);
  // Latencies are as traced.
  const bool slowed = tracer_share_of_work(window) > 0.1;
  const bool includes_profiler = window.untraced_basis == UntracedBasis::upper_bound || (paced && slowed);
  const std::string time = format_duration(paced ? report.steps->latency.p50_ns : per_step(window.untraced_ns, window));
  const std::string now =
      fmt::format("{}{} {}{}", includes_profiler ? "At most " : "", time, time_unit(report),
                  paced ? fmt::format(" (p99 {})", format_duration(report.steps->latency.p99_ns)) : "");
  const std::optional<Nanos> fixed = problem ? step_after(report, *problem) : std::nullopt;
  if (!fixed) return now + ".";
  const std::string after = format_duration(*fixed);
  if (problem->basis == Basis::twin)
    return fmt::format("{}. With the fix: {}, measured on a stand-in of your program.", now, after);
  if (paced || !includes_profiler) return fmt::format("{}; {} is within reach.", now, after);
  return fmt::format("{} is within reach, from at most {}.",
                     window.iterations ? after + " " + time_unit(report) : after, time);
}

// The time of a step is from one's end to the next one's, which is far from its latency where steps overlap or lie
// apart.
std::string sentence_on_latency(const Report& report) {
  if (!report.steps || is_paced(report)) return "";
  const Window& window = report.windows.front();
  const Nanos latency = report.steps->latency.p50_ns;
  Nanos in_steps = 0;
  for (const TimedStep& step : report.steps->all) in_steps += step.ns;
  const auto at_once =
      std::llround(share_of(std::min(in_steps, latency * window.iterations.value_or(1)), length_of(window)));
  if (2 * in_steps < length_of(window))
    return fmt::format("Each takes {}, and the rest lies between them.", format_duration(latency));
  if (at_once < 2) return "";
  return fmt::format("{} run at once, and each takes {}.", count_steps(report, at_once), format_duration(latency));
}

// Where the window has no problem, and that does not go for the program. Else empty.
std::string sentence_on_other_phases(const Report& report) {
  const Window& window = report.windows.front();
  for (const Phase& phase : report.phases) {
    if (!phase.problem) continue;
    return fmt::format("This phase has no problem, but {} one does. {}",
                       phase.start_ns < window.start_ns ? "an earlier" : "a later", phase.problem->headline);
  }
  const bool minor = report.run && 2 * report.run->one_off_ns > report.run->ns;
  return minor ? "No problem found in this phase, but most of the run lies outside it, with no kernel running." : "";
}

Verdict predicted_verdict(const Report& report) {
  const Window& window = report.windows.front();
  const Finding* problem = first_problem(report);
  const std::string pace = is_paced(report) ? fmt::format("The program waits for input for {} of the time.",
                                                          format_percent(share_of_cause(window, Cause::waiting)))
                                            : sentence_on_latency(report);
  if (problem && problem->traits.in_few_steps)
    return {problem->headline, joined({gain_without_slow_steps(report, *problem), pace}, " ")};
  if (const std::string elsewhere = sentence_on_other_phases(report); !problem && !elsewhere.empty())
    return {step_now_and_after(report), joined({pace, elsewhere}, " ")};
  const bool in_kernels = !report.findings.empty() && report.findings.front().area == Area::kernels;
  if (in_kernels && !is_paced(report) && share_of_cause(window, Cause::unexplained) < large_share) {
    const bool healthy = std::ranges::count(report.findings, Level::problem, &Finding::level) == 0;
    return {report.findings.front().headline,
            joined({step_now_and_after(report), pace, healthy ? "No problem found." : ""}, " ")};
  }
  return {step_now_and_after(report), joined({pace, problem ? problem->headline : without_a_problem(report)}, " ")};
}

Verdict without_work(Document& document, const Report& report) {
  if (report.totals.untimed + report.totals.unfinished > 0)
    return {"The program issued GPU work, but none of it has GPU times, so it cannot be analysed.", ""};
  if (report.provenance.tracer != Tracer::dispatchprobe || report.warnings.empty()) {  // or it knows why
    document.open();
    document.add(Role::plain,
                 report.warnings.empty() ? "The likely reasons:" : "See the warning. Other likely reasons:");
    for (const char* reason : {
             "The program used no GPU, or none while it was being recorded.",
             "GPU activity was not asked for. PyTorch needs ProfilerActivity.CUDA, and Nsight Systems --trace=cuda.",
             "The work ran in a process that was not traced, or the process ended before its records were written.",
             "The profiler could not attach: its CUPTI does not fit the driver, or another profiler was there first.",
         }) {
      document.add(Role::item, reason);
    }
  }
  return {"This recording holds no GPU work: no kernel, copy or memset.", ""};
}

}  // namespace

void add_verdict(Document& document, const Report& report) {
  std::vector<std::string> wrong;
  for (const Trial& trial : report.trials) {
    if (!trial.skipped && !trial.verified) wrong.push_back(trial_name(trial));
  }
  if (!wrong.empty()) {
    document.add(Role::plain,
                 {fmt::format("WRONG RESULT from {}: work was lost or ran out of order. Do not trust those times.",
                              joined(wrong, ", ")),
                  Tone::bad});
  }
  const auto [figures, reason] = report.mode == Mode::passes && !report.trials.empty() ? measured_verdict(report)
                                 : report.windows.empty()                              ? without_work(document, report)
                                                                                       : predicted_verdict(report);
  document.verdict = {figures, Tone::strong};
  document.reason = reason;
}

}  // namespace dispatchprobe::report
