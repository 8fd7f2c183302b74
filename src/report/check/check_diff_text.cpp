#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/utc.hpp"
#include "preflight/wording.hpp"
#include "report/check/check_report.hpp"
#include "report/check/fleet_report.hpp"

namespace dispatchprobe::report {
namespace {

struct GpuAccount {
  std::string hardware;
  std::string verdict;

  bool operator==(const GpuAccount&) const = default;
};

GpuAccount account_of(const CheckResult& result, int gpu, const Style& style) {
  const std::string& driver = result.survey.machine.driver_version;
  GpuAccount account{
      fmt::format("{} · driver {}", describe_hardware(result.survey, gpu), driver.empty() ? "unknown" : driver)};
  const auto verdict = std::ranges::find(result.verdicts, gpu, &DriverVerdict::gpu);
  if (verdict != result.verdicts.end())
    account.verdict =
        style.details ? verdict->summary : fmt::format("Verdict: {}.", describe_culprit(verdict->culprit));
  return account;
}

void add_checked_side(Document& document, std::string_view side, const std::string& file, const CheckResult& result) {
  document.open();
  document.add_entry(
      side, fmt::format("{} · {} · {} · {}", file, result.node, format_utc(result.time), name_of(result.status)));
  document.add(Role::entry, {result.error, Tone::bad});
  for (const auto& [name, value] : result.survey.machine.settings.value_or(CudaSettings{}))
    document.add(Role::entry, fmt::format("{}={}", name, value));
  std::vector<std::pair<GpuAccount, std::vector<int>>> kinds;
  for (const int gpu : result.checked_gpus()) {
    GpuAccount account = account_of(result, gpu, document.style);
    auto kind = std::ranges::find_if(kinds, [&](const auto& known) { return known.first == account; });
    if (kind == kinds.end()) kind = kinds.emplace(kind, std::move(account), std::vector<int>{});
    kind->second.push_back(gpu);
  }
  for (const auto& [account, gpus] : kinds) {
    document.add(Role::entry, fmt::format("{} · {}", describe_gpus(gpus), account.hardware));
    document.add(Role::entry, account.verdict);
  }
}

}  // namespace

std::string render_text(const CheckComparison& comparison, const Style& style) {
  Document document{style};
  const auto count = [&](ProbeChange change) {
    return std::ranges::count(comparison.probes, change, &ProbePair::change);
  };
  document.verdict = {
      fmt::format("Of the probes, {} got better, {} got worse and {} stayed within tolerance; {} cannot be compared.",
                  count(ProbeChange::better), count(ProbeChange::worse), count(ProbeChange::same),
                  count(ProbeChange::unknown)),
      Tone::strong};
  add_checked_side(document, "Before", comparison.files[0], comparison.results[0]);
  add_checked_side(document, "After", comparison.files[1], comparison.results[1]);

  Table table{.columns = {{"Probe"}, {"before", Align::right}, {}, {"after", Align::right}, {}, {"change"}},
              .gauge_heading = "after over before"};
  const bool many_gpus =
      std::ranges::any_of(comparison.results, [](const CheckResult& side) { return side.checked_gpus().size() > 1; });
  const bool brief = many_gpus && !style.details;
  for (const ProbePair& pair : comparison.probes) {
    const bool moved = pair.change == ProbeChange::better || pair.change == ProbeChange::worse;
    if (brief && !moved && pair.before && pair.after && pair.before->status == pair.after->status) continue;
    std::vector<Piece>& row = table.rows.emplace_back();
    row.emplace_back(probe_label(pair.either().name, many_gpus ? pair.either().gpu : std::nullopt));
    for (const auto& side : {pair.before, pair.after}) {
      row.emplace_back(side ? shown_value(*side) : "");
      row.push_back(side ? status_piece(side->status) : "");
    }
    const Tone tone = !moved ? Tone::faint : pair.change == ProbeChange::better ? Tone::good : Tone::bad;
    if (moved) row.emplace_back(name_of(pair.change), tone);
    table.gauges.push_back(pair.before && pair.after
                               ? ratio_gauge(pair.after->measured.value, pair.before->measured.value, tone)
                               : Gauge{});
  }
  document.open("Probes");
  document.add_table(std::move(table));
  if (brief) document.add(Role::note, {"--details adds the probes that stayed the same.", Tone::faint});
  return document.text();
}

}  // namespace dispatchprobe::report
