#include <fmt/core.h>

#include <algorithm>

#include "report/check/check_report.hpp"
#include "report/check/fleet_report.hpp"
#include "report/table.hpp"
#include "report/text/sections.hpp"

namespace dispatchprobe::report {
namespace {

void write_checked_side(Page& page, std::string_view side, const std::string& file, const CheckResult& result) {
  page.gap();
  page.paragraph(fmt::format("{} · {} · {} · {}", file, result.node, format_utc(result.time), name_of(result.status)),
                 margin_label(side));
  if (!result.error.empty()) page.paragraph({result.error, Tone::bad}, margin_label(""));
  for (const int gpu : result.checked_gpus()) {
    page.paragraph(
        fmt::format("GPU {} · {} · driver {}", gpu, describe_hardware(result.survey, gpu),
                    result.survey.machine.driver_version.empty() ? "unknown" : result.survey.machine.driver_version),
        margin_label(""));
    const auto verdict = std::ranges::find(result.verdicts, gpu, &DriverVerdict::gpu);
    if (verdict == result.verdicts.end()) continue;
    page.paragraph(
        page.style().details ? verdict->summary : fmt::format("Verdict: {}.", describe_culprit(verdict->culprit)),
        margin_label(""));
  }
}

}  // namespace

std::string render_text(const CheckComparison& comparison, const Style& style) {
  Page page(style);
  const auto count = [&](ProbeChange change) {
    return std::ranges::count(comparison.probes, change, &ProbePair::change);
  };
  page.paragraph(
      {fmt::format("Of the probes, {} got better, {} got worse and {} stayed within tolerance; {} cannot be compared.",
                   count(ProbeChange::better), count(ProbeChange::worse), count(ProbeChange::same),
                   count(ProbeChange::unknown)),
       Tone::strong});
  write_checked_side(page, "Before", comparison.files[0], comparison.results[0]);
  write_checked_side(page, "After", comparison.files[1], comparison.results[1]);

  Table table{{{"Probe"}, {"before", Align::right}, {}, {"after", Align::right}, {}, {"change"}}};
  for (const ProbePair& pair : comparison.probes) {
    std::vector<Piece>& row = table.rows.emplace_back();
    row.emplace_back(probe_label(pair.either().name, pair.either().gpu));
    for (const auto& side : {pair.before, pair.after}) {
      row.emplace_back(side ? shown_value(*side) : "");
      row.push_back(side ? status_piece(side->status) : "");
    }
    if (pair.change == ProbeChange::better || pair.change == ProbeChange::worse)
      row.emplace_back(name_of(pair.change), pair.change == ProbeChange::better ? Tone::good : Tone::bad);
  }
  page.gap();
  write_table(page, table);
  return page.text();
}

}  // namespace dispatchprobe::report
