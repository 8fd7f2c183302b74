#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/utc.hpp"
#include "preflight/wording.hpp"
#include "report/check/check_report.hpp"

namespace dispatchprobe::report {
namespace {

void add_probes(Document& document, const CheckResult& result, std::optional<int> gpu, const std::string& heading) {
  // With many GPUs, what passed would bury what did not.
  const bool brief = !document.style.details && result.checked_gpus().size() > 1;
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
  document.add(Role::heading, heading);
  document.add_table(std::move(table));
}

void add_driver_verdict(Document& document, const DriverVerdict& verdict, const GpuSetup& setup) {
  const bool brief = verdict.culprit == Culprit::neither && !document.style.details;
  document.add_entry("Driver model",
                     brief ? fmt::format("{}: {}.", describe_driver_model(setup), describe_culprit(verdict.culprit))
                           : verdict.summary);
  document.add(Role::advice, verdict.remedy);
}

Table against_baseline(const CheckResult& result) {
  Table table{.columns = {{"Probe"}, {}, {"now", Align::right}, {"baseline", Align::right}},
              .gauge_heading = "now over baseline"};
  for (const ProbeResult& probe : result.probes) {
    if (!probe.baseline) continue;
    const Piece status = status_piece(probe.status);
    table.rows.push_back(
        {probe_label(probe.name, probe.gpu), status, shown_value(probe), format_value(*probe.baseline, probe.unit)});
    table.gauges.push_back(ratio_gauge(probe.measured.value, probe.baseline, status.tone));
  }
  return table;
}

std::string check_status(const CheckResult& result) {
  return fmt::format("{} on {}:", status_in_capitals(result.status), result.node);
}

std::string check_tally(const CheckResult& result) {
  const auto tally = [&](CheckStatus status, std::string_view did) {
    const auto count = std::ranges::count(result.probes, status, &ProbeResult::status);
    return count == 0 ? "" : fmt::format("{} {}", count, did);
  };
  return joined({result.error.empty() ? "" : "the check could not finish",
                 result.status == CheckStatus::skipped ? "a GPU went unchecked" : "",
                 probes_that(result, CheckStatus::fail), probes_that(result, CheckStatus::warn),
                 tally(CheckStatus::pass, "passed"), tally(CheckStatus::skipped, "skipped")},
                "; ") +
         ".";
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

Gauge ratio_gauge(std::optional<double> value, std::optional<double> usual, Tone tone) {
  return {.ratio = value && usual > 0 ? *value / *usual : 0, .tone = tone};
}

std::string check_headline(const CheckResult& result) { return check_status(result) + " " + check_tally(result); }

std::string render_text(const CheckResult& result, const Style& style) {
  const Machine& machine = result.survey.machine;
  Document document{style, "", {check_status(result), status_piece(result.status).tone}, check_tally(result)};
  if (document.is_page()) {
    document.subject = "Pre-flight check · " + result.node + " · " + format_utc(result.time);
    document.add(Role::plain, {result.error, Tone::bad});  // a terminal has it on standard error
  }
  for (const std::string& note : result.notes) document.add(Role::plain, note);
  document.open("Probes");
  for (std::size_t place = 0; place < machine.gpus.size(); ++place) {
    const Gpu& gpu = machine.gpus[place];
    add_probes(document, result, gpu.id, fmt::format("GPU {} · {}", gpu.id, gpu.name));
    const auto verdict = std::ranges::find(result.verdicts, gpu.id, &DriverVerdict::gpu);
    if (verdict != result.verdicts.end()) add_driver_verdict(document, *verdict, result.survey.setups.at(place));
  }
  add_probes(
      document, result, std::nullopt,
      joined({"Host", machine.cpu, machine.driver_version.empty() ? "" : "driver " + machine.driver_version}, " · "));
  document.open();
  document.add(Role::plain, {fmt::format("The check took {}.", format_duration(result.duration_ns)), Tone::faint});
  document.open("Against the baseline");
  if (document.is_page()) document.add_table(against_baseline(result));
  return document.text();
}

}  // namespace dispatchprobe::report
