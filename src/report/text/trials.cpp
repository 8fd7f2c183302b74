#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "report/figures.hpp"
#include "report/table.hpp"
#include "report/text/sections.hpp"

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

std::vector<Piece> trial_row(const Trial& trial, const Trial& baseline) {
  const Nanos extra_setup = trial.setup_ns - baseline.setup_ns;
  const bool pays = extra_setup > 0 && is_faster(trial) && trial.pays_after_passes > 0;
  return {trial_name(trial),
          format_duration(trial.pass_ns),
          trial.latency_ns ? format_duration(*trial.latency_ns) : "",
          format_duration(trial.host_ns),
          trial.occupancy ? format_percent(*trial.occupancy) : "",
          outcome_of(trial),
          trial.predicted_speedup && trial.strategy != baseline_name ? format_speedup(*trial.predicted_speedup) : "",
          extra_setup > 0 ? "+" + format_duration(extra_setup) : "",
          pays ? counted(static_cast<std::uint64_t>(*trial.pays_after_passes), "pass", "passes") : ""};
}

// Strategies that were skipped for one reason share a line.
void write_skipped(Page& page, const std::vector<Trial>& trials) {
  std::vector<std::pair<std::string, std::vector<std::string>>> reasons;
  for (const Trial& trial : trials) {
    if (!trial.skipped) continue;
    auto same = std::ranges::find_if(reasons, [&](const auto& reason) { return reason.first == *trial.skipped; });
    if (same == reasons.end()) same = reasons.insert(same, {*trial.skipped, {}});
    same->second.push_back(trial_name(trial));
  }
  for (const auto& [reason, names] : reasons) {
    page.paragraph({fmt::format("{}: {}", joined(names, ", "), reason), Tone::faint}, {"  Skipped ", Tone::faint});
  }
}

}  // namespace

void write_trials(Page& page, const Report& report) {
  const bool of_twin = report.mode == Mode::twin;
  const bool bounded = of_twin && report.windows.front().untraced_basis == UntracedBasis::upper_bound;
  write_twin(page, report);
  Table table{{{"Tried", Align::name},
               {of_twin ? iteration_unit(report) : "a pass", Align::right},
               {"urgent part", Align::right},
               {"host", Align::right},
               {"occupancy", Align::right},
               {bounded ? "speed-up, at most" : "speed-up (95%)"},
               {"predicted", Align::right},
               {"set-up", Align::right},
               {"pays after", Align::right}}};
  for (const Trial& trial : report.trials) {
    if (!trial.skipped) table.rows.push_back(trial_row(trial, report.trials.front()));
  }
  page.gap();
  write_table(page, table);
  write_skipped(page, report.trials);
  write_twin_conditions(page, report);
}

}  // namespace dispatchprobe::report
