#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "report/figures.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

// Beyond this the two times visibly differ, even where the interval proves nothing.
constexpr double plain_difference = 0.15;

Piece outcome_of(const Trial& trial) {
  if (!trial.verified) return {"WRONG RESULT", Tone::bad};
  if (trial.strategy == baseline_name) return "";
  const bool decided = is_faster(trial) || is_slower(trial);
  if (!decided && std::abs(trial.speedup - 1) <= plain_difference) return "no difference";
  // All three are rounded alike, or the speed-up could seem to lie outside its interval.
  const int digits = trial.speedup < 19.95 ? 2 : 1;
  return {fmt::format("{1:.{0}f}× ({2:.{0}f}–{3:.{0}f}){4}", digits, trial.speedup, trial.low, trial.high,
                      decided ? "" : ", noisy"),
          is_faster(trial) ? Tone::good : Tone::caution};
}

std::vector<Piece> trial_row(const Report& report, const Trial& trial) {
  const Nanos extra_setup = trial.setup_ns - report.trials.front().setup_ns;
  const bool pays = extra_setup > 0 && is_faster(trial) && trial.pays_after_passes > 0;
  return {trial_name(trial),
          format_duration(trial.pass_ns),
          trial.latency_ns ? format_duration(*trial.latency_ns) : "",
          format_duration(trial.host_ns),
          percent_or_blank(trial.occupancy),
          percent_or_blank(trial.counters.achieved_occupancy()),
          percent_or_blank(trial.counters[Counter::dram_throughput]),
          outcome_of(trial),
          trial.predicted_speedup && trial.strategy != baseline_name ? format_speedup(*trial.predicted_speedup) : "",
          extra_setup > 0 ? "+" + format_duration(extra_setup) : "",
          pays ? count_steps(report, *trial.pays_after_passes) : ""};
}

Gauge gauge_of(const Trial& trial) {
  if (!trial.verified) return {};
  return {trial.speedup, trial.low, trial.high,
          is_faster(trial)   ? Tone::good
          : is_slower(trial) ? Tone::caution
                             : Tone::faint};
}

// Strategies of which the same is said share a note.
void add_notes(Document& document, std::string_view before, std::string_view after,
               const std::vector<std::pair<std::string, std::string>>& said) {
  std::set<std::string_view> done;
  for (const auto& one : said) {
    if (!done.insert(one.second).second) continue;
    std::vector<std::string> names;
    for (const auto& [name, words] : said) {
      if (words == one.second) names.push_back(name);
    }
    document.add(Role::note, {fmt::format("{}{}{}{}", before, joined(names, ", "), after, one.second), Tone::faint});
  }
}

void add_twin(Document& document, const Report& report, const TwinOutcome& twin) {
  if (report.mode != Mode::twin) {
    document.add({.role = Role::entry,
                  .body = "No gain was measured on a stand-in of your program: " + twin.why_unused,
                  .label = {"Twin", Tone::caution},
                  .code = twin.command.empty() ? std::vector<std::string>() : std::vector{twin.command}});
  } else {
    const UntracedBasis basis = report.windows.front().untraced_basis;
    document.add_entry(
        "Twin",
        fmt::format("A stand-in of your program, with its calls and timing but not its data, so it says nothing "
                    "about fusion or occupancy. At the recorded pace it takes {} on this {}, where the "
                    "recording took {} ({:+.1f}%). {}",
                    format_duration(twin.reproduced_ns.value_or(0)), twin.gpu,
                    format_duration(twin.recorded_ns.value_or(0)), 100 * twin.error().value_or(0),
                    basis == UntracedBasis::upper_bound
                        ? "The profiler's cost is unknown and stays in the baseline, so go by the time after a fix."
                        : fmt::format("The trials have the tracer's {} cost taken out.", name_of(basis))));
  }
  for (const std::string& note : twin.notes) document.add(Role::note, {note, Tone::faint});
}

}  // namespace

void add_trials(Document& document, const Report& report) {
  document.open("Trials");
  if (report.twin) add_twin(document, report, *report.twin);
  if (report.mode == Mode::program && !report.twin) {
    if (!report.trials.empty())
      document.add_entry("Trials",
                         {"The file's trials did not time this part of it, so they are left out.", Tone::faint});
    return;
  }
  const bool bounded = report.mode == Mode::twin && report.windows.front().untraced_basis == UntracedBasis::upper_bound;
  const int urgent_jobs = report.trials.empty() ? 0 : report.trials.front().urgent_jobs;
  const bool measured = !report.trials.empty() && report.trials.front().counters != CounterValues();
  Table table{.columns = {{"Tried", Align::name},
                          {time_unit(report), Align::right},
                          {urgent_jobs > 1 ? "urgent p99" : "urgent part", Align::right},
                          {"host", Align::right},
                          {measured ? "occupancy" : "theoretical occupancy", Align::right},
                          {"achieved", Align::right},
                          {"DRAM", Align::right},
                          {bounded ? "speed-up, at most" : "speed-up (95%)"},
                          {"predicted", Align::right},
                          {"set-up", Align::right},
                          {"pays after", Align::right}},
              .gauge_heading = "speed-up"};
  std::vector<std::pair<std::string, std::string>> skipped;
  for (const Trial& trial : report.trials) {
    if (trial.skipped) skipped.emplace_back(trial_name(trial), *trial.skipped);
    if (trial.skipped || report.mode == Mode::program) continue;
    table.rows.push_back(trial_row(report, trial));
    table.gauges.push_back(gauge_of(trial));
  }
  document.add_table(std::move(table));
  if (urgent_jobs > 1) {
    document.add(Role::note,
                 {fmt::format("Speed-ups are of the p99 latency of the {} urgent jobs in a pass, not of the "
                              "pass.",
                              format_count(urgent_jobs)),
                  Tone::faint});
  }
  add_notes(document, "Skipped ", ": ", skipped);
  if (report.mode != Mode::twin) return;
  std::vector<std::pair<std::string, std::string>> conditions;
  for (const auto& [strategy, condition] : report.twin->conditions) {
    const auto trial = std::ranges::find(report.trials, strategy, &Trial::strategy);
    if (trial != report.trials.end() && (is_faster(*trial) || document.style.details))
      conditions.emplace_back(strategy, condition + ".");
  }
  add_notes(document, "", ": if ", conditions);
}

}  // namespace dispatchprobe::report
