#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/utc.hpp"
#include "preflight/wording.hpp"
#include "report/check/check_report.hpp"
#include "report/check/fleet_report.hpp"
#include "report/table.hpp"
#include "report/text/sections.hpp"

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

void write_checked_side(Page& page, std::string_view side, const std::string& file, const CheckResult& result) {
  page.gap();
  page.paragraph(fmt::format("{} · {} · {} · {}", printable(file), printable(result.node), format_utc(result.time),
                             name_of(result.status)),
                 margin_label(side));
  if (!result.error.empty()) page.paragraph({result.error, Tone::bad}, margin_label(""));
  for (const auto& [name, value] : result.survey.machine.settings.value_or(CudaSettings{}))
    page.paragraph(fmt::format("{}={}", name, value), margin_label(""));
  std::vector<std::pair<GpuAccount, std::vector<int>>> kinds;
  for (const int gpu : result.checked_gpus()) {
    GpuAccount account = account_of(result, gpu, page.style());
    auto kind = std::ranges::find_if(kinds, [&](const auto& known) { return known.first == account; });
    if (kind == kinds.end()) kind = kinds.emplace(kind, std::move(account), std::vector<int>{});
    kind->second.push_back(gpu);
  }
  for (const auto& [account, gpus] : kinds) {
    page.paragraph(fmt::format("{} · {}", describe_gpus(gpus), account.hardware), margin_label(""));
    if (!account.verdict.empty()) page.paragraph(account.verdict, margin_label(""));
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
    if (moved) row.emplace_back(name_of(pair.change), pair.change == ProbeChange::better ? Tone::good : Tone::bad);
  }
  page.gap();
  write_table(page, table);
  if (brief) page.paragraph({"--details adds the probes that stayed the same.", Tone::faint}, "  ");
  return page.text();
}

}  // namespace dispatchprobe::report
