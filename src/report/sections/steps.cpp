#include <fmt/core.h>

#include <algorithm>

#include "report/figures.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

std::string describe_problem(const Phase& phase) {
  if (!phase.problem) return "";
  const std::optional<Nanos> cost = phase.problem->cost_ns;
  const Nanos middle = (phase.start_ns + phase.end_ns) / 2;
  const bool is_short = length_of(phase) < 10 * millisecond;
  return fmt::format("It has the problem {}{}. To see it, analyze with --phase {}{}.", phase.problem->code,
                     cost ? fmt::format(", whose fix saves {} (predicted)", format_duration(*cost)) : "",
                     middle / (is_short ? microsecond : millisecond), is_short ? "us" : "ms");
}

}  // namespace

std::vector<std::size_t> steps_in_cells(const StepFigures& steps, std::size_t most_cells) {
  const std::vector<TimedStep>& all = steps.all;
  std::vector<std::size_t> worst(std::min(all.size(), most_cells), all.size());
  for (std::size_t at = 0; at < all.size() && !worst.empty(); ++at) {
    std::size_t& cell = worst[at * worst.size() / all.size()];
    if (cell == all.size() || std::pair(all[at].slow, all[at].ns) > std::pair(all[cell].slow, all[cell].ns)) cell = at;
  }
  return worst;
}

void add_step_strip(Document& document, const Report& report) {
  // Slow steps stand above all others even beside one that dwarfs them, and with no colour.
  constexpr double highest_usual = 0.3;
  constexpr double lowest_slow = 0.6;
  if (!report.steps || report.steps->slow.empty() || document.is_page()) return;
  if (report.mode == Mode::passes && !document.style.details) return;
  const std::string label = plural_of_step(report) + "  ";
  const std::size_t margin = label.size() + 2;
  std::vector<Piece> line{label};
  for (const std::size_t at : steps_in_cells(*report.steps, std::max(document.style.width, margin) - margin)) {
    const TimedStep& step = report.steps->all[at];
    const double height =
        share_of(step.ns - report.steps->latency.p50_ns, report.steps->latency.max_ns - report.steps->latency.p50_ns);
    const Tone tone = step.slow ? Tone::bad : Tone::faint;
    if (line.back().tone != tone) line.emplace_back("", tone);
    line.back().text += bar_of_height(step.slow ? std::max(height, lowest_slow) : std::min(height, highest_usual));
  }
  document.add_block(Drawing{{line}});
}

void add_step_figures(Document& document, const Report& report) {
  if (!report.steps) return;
  const auto& [p50, p90, p99, most] = report.steps->latency;
  const std::string& name = report.steps->name;
  const std::string& chosen_by = report.windows.front().chosen_by;
  const bool is_named = name == "step" || name == step_noun(report) || chosen_by.find(name) != std::string::npos;
  document.add_entry("Steps",
                     fmt::format("{} ({}{}). As traced: {}.", count_steps(report, std::ssize(report.steps->all)),
                                 is_named ? "" : "'" + name + "', ", chosen_by,
                                 report.steps->all.size() == 1
                                     ? format_duration(most)
                                     : fmt::format("p50 {}, p90 {}, p99 {}, max {}", format_duration(p50),
                                                   format_duration(p90), format_duration(p99), format_duration(most))));
}

void add_other_phases(Document& document, const Report& report) {
  constexpr double worth_a_line = 0.05;  // of the run
  for (const Phase& phase : report.phases) {
    const Nanos length = length_of(phase);
    const double share = share_of(length, report.phases.back().end_ns - report.phases.front().start_ns);
    if (phase.described || (phase.kind == PhaseKind::start_up && &phase == report.phases.data()) ||
        (share < worth_a_line && !phase.problem))
      continue;
    if (phase.unrecorded) {
      document.add_entry("Untimed",
                         fmt::format("{} ran with GPU records off, to show what they cost.", format_duration(length)));
      continue;
    }
    const std::string loop =
        phase.steps ? "a loop of " + counted(static_cast<std::uint64_t>(*phase.steps), "step") : "";
    const std::string what =
        phase.same_loop ? fmt::format("{} of the same loop, which the figures leave out. The longest took {}",
                                      counted(static_cast<std::uint64_t>(phase.steps.value_or(0)), "more step"),
                                      format_duration(phase.longest_step_ns))
                        : joined({loop, phase.what.empty() ? "" : "mostly " + phase.what}, ", ");
    const std::string when = fmt::format("{} ({} of the run), starting at {}", format_duration(length),
                                         format_percent(share), format_duration(phase.start_ns));
    document.add_entry(phase.kind == PhaseKind::wind_down                 ? "Wind-down"
                       : phase.kind == PhaseKind::start_up                ? "Set-up"
                       : phase.start_ns < report.windows.front().start_ns ? "Earlier"
                                                                          : "Later",
                       joined({fmt::format("{}. The GPU is busy {} of it.", joined({when, what}, ": "),
                                           format_percent(share_of(phase.busy_ns, length))),
                               describe_problem(phase)},
                              " "));
  }
}

}  // namespace dispatchprobe::report
