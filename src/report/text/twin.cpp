#include <fmt/core.h>

#include <algorithm>

#include "report/figures.hpp"
#include "report/text/sections.hpp"

namespace dispatchprobe::report {
namespace {

std::string describe_likeness(const Report& report, const TwinOutcome& twin) {
  const bool bounded = report.windows.front().untraced_basis == UntracedBasis::upper_bound;
  return fmt::format(
      "At the recorded pace it takes {} on this {}, for the recorded {} ({:+.1f}%). {} It knows timing, not data, so "
      "it "
      "says nothing about fusion or occupancy.",
      format_duration(twin.reproduced_ns.value_or(0)), twin.gpu, format_duration(twin.recorded_ns.value_or(0)),
      100 * twin.error().value_or(0),
      bounded ? "The profiler's cost is unknown and stays in the baseline, so go by the time after a fix."
              : fmt::format("The trials have the tracer's {} cost taken out.",
                            name_of(report.windows.front().untraced_basis)));
}

}  // namespace

void write_twin(Page& page, const Report& report) {
  if (!report.twin) return;
  const TwinOutcome& twin = *report.twin;
  page.gap();
  if (report.mode == Mode::twin) {
    page.paragraph(describe_likeness(report, twin), margin_label("Twin"));
  } else {
    page.paragraph("Not used, so no gain is measured on one: " + twin.why_unused, margin_label("Twin", Tone::caution));
  }
  if (!twin.command.empty()) page.line({"  ", twin.command});
  for (const std::string& note : twin.notes) page.paragraph({note, Tone::faint}, "  ");
}

void write_twin_conditions(Page& page, const Report& report) {
  if (report.mode != Mode::twin) return;
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const auto& [strategy, condition] : report.twin->conditions) {
    const auto trial = std::ranges::find(report.trials, strategy, &Trial::strategy);
    if (trial == report.trials.end() || (!is_faster(*trial) && !page.style().details)) continue;
    auto group = std::ranges::find(groups, condition, &decltype(groups)::value_type::first);
    if (group == groups.end()) group = groups.insert(group, {condition, {}});
    group->second.push_back(strategy);
  }
  for (const auto& [condition, strategies] : groups) {
    page.paragraph({fmt::format("{}: if {}.", joined(strategies, ", "), condition), Tone::faint}, "  ");
  }
}

}  // namespace dispatchprobe::report
