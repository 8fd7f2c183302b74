#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "preflight/wording.hpp"
#include "report/check/check_report.hpp"
#include "report/figures.hpp"
#include "report/table.hpp"

namespace dispatchprobe::report {
namespace {

void write_probes(Page& page, const CheckResult& result, std::optional<int> gpu, const std::string& heading) {
  // With many GPUs, what passed would bury what did not.
  const bool brief = !page.style().details && result.checked_gpus().size() > 1;
  Table table{{{}, {}, {"", Align::right}, {"", Align::prose}}};
  std::size_t passed = 0;
  std::size_t alike = 0;  // probes in the last row, skipped for one reason
  for (const ProbeResult& probe : result.probes) {
    if (probe.gpu != gpu) continue;
    if (brief && probe.status == CheckStatus::pass) {
      ++passed;
      continue;
    }
    if (probe.status == CheckStatus::skipped && !table.rows.empty() && table.rows.back().back().text == probe.summary) {
      table.rows.back().at(1) = counted(++alike, "probe");
      continue;
    }
    alike = 1;
    table.rows.push_back({status_piece(probe.status),
                          probe.name,
                          shown_value(probe),
                          {probe.summary, probe.status == CheckStatus::pass ? Tone::faint : Tone::plain}});
    if (!probe.remedy.empty()) table.rows.push_back({"", "", "", {"→ " + probe.remedy, Tone::accent}});
  }
  if (passed > 0)
    table.rows.push_back(
        {status_piece(CheckStatus::pass), counted(passed, "probe"), "", {"--details lists them.", Tone::faint}});
  if (table.rows.empty()) return;
  page.gap();
  page.paragraph({heading, Tone::strong});
  write_table(page, table);
}

void write_driver_verdict(Page& page, const DriverVerdict& verdict) {
  const bool brief = verdict.culprit == Culprit::neither && !page.style().details;
  page.gap();
  page.paragraph(brief ? verdict.summary.substr(0, verdict.summary.find(". ") + 1) : verdict.summary,
                 {"  Driver model  ", Tone::strong});
  if (!verdict.remedy.empty()) page.paragraph({"→ " + verdict.remedy, Tone::accent}, "                ");
}

}  // namespace

Piece status_piece(CheckStatus status) {
  constexpr std::array tones{Tone::good, Tone::faint, Tone::caution, Tone::bad};
  return {name_of(status), tones.at(static_cast<std::size_t>(status))};
}

std::string_view status_in_capitals(CheckStatus status) {
  return spelt("PASS", "SKIPPED", "WARN", "FAIL").at(static_cast<std::size_t>(status));
}

std::string shown_value(const ProbeResult& probe) {
  return probe.measured.value ? format_value(*probe.measured.value, probe.unit) : "";
}

std::string check_headline(const CheckResult& result) {
  const auto tally = [&](CheckStatus status, std::string_view did) {
    const auto count = std::ranges::count(result.probes, status, &ProbeResult::status);
    return count == 0 ? "" : fmt::format("{} {}", count, did);
  };
  return fmt::format("{} on {}: {}.", status_in_capitals(result.status), result.node,
                     joined({result.error.empty() ? "" : "the check could not finish",
                             result.status == CheckStatus::skipped ? "a GPU went unchecked" : "",
                             probes_that(result, CheckStatus::fail), probes_that(result, CheckStatus::warn),
                             tally(CheckStatus::pass, "passed"), tally(CheckStatus::skipped, "skipped")},
                            "; "));
}

std::string render_text(const CheckResult& result, const Style& style) {
  const Machine& machine = result.survey.machine;
  Page page(style);
  page.paragraph({check_headline(result), status_piece(result.status).tone});
  for (const std::string& note : result.notes) page.paragraph(note);
  for (const Gpu& gpu : machine.gpus) {
    write_probes(page, result, gpu.id, fmt::format("GPU {} · {}", gpu.id, gpu.name));
    const auto verdict = std::ranges::find(result.verdicts, gpu.id, &DriverVerdict::gpu);
    if (verdict != result.verdicts.end()) write_driver_verdict(page, *verdict);
  }
  write_probes(
      page, result, std::nullopt,
      joined({"Host", machine.cpu, machine.driver_version.empty() ? "" : "driver " + machine.driver_version}, " · "));
  page.gap();
  page.paragraph({fmt::format("The check took {}.", format_duration(result.duration_ns)), Tone::faint});
  return page.text();
}

}  // namespace dispatchprobe::report
