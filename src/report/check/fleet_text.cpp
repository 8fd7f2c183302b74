#include <fmt/core.h>

#include <algorithm>

#include "model/text.hpp"
#include "report/check/check_report.hpp"
#include "report/check/fleet_report.hpp"
#include "report/figures.hpp"
#include "report/table.hpp"

namespace dispatchprobe::report {
namespace {

void write_fleet_table(Page& page, Table table) {
  constexpr std::size_t most_rows = 20;
  const std::size_t hidden = page.style().details ? 0 : table.rows.size() - std::min(table.rows.size(), most_rows);
  table.rows.resize(table.rows.size() - hidden);
  page.gap();
  write_table(page, table);
  if (hidden > 0)
    page.paragraph({fmt::format("{} more; --details lists them.", format_count(hidden)), Tone::faint}, "  ");
}

void write_fleet_group(Page& page, const FleetGroup& group, std::size_t place) {
  page.gap();
  page.paragraph(fmt::format("{} · {}{}", counted(group.nodes, "node"), group.hardware,
                             group.compared ? "" : " · too few to compare"),
                 {fmt::format("Group {}  ", place + 1), Tone::strong});
  if (!page.style().details) return;
  Table table{{{"probe"}, {"median", Align::right}, {"deviation", Align::right}, {"samples", Align::right}}};
  for (const FleetNorm& norm : group.norms) {
    table.rows.push_back({norm.probe, format_value(norm.median, norm.unit), format_value(norm.deviation, norm.unit),
                          format_count(norm.samples)});
  }
  write_table(page, table);
}

}  // namespace

std::string fleet_headline(const Fleet& fleet) {
  std::vector<std::string> parts{fleet.outliers.empty() ? "no outlier" : counted(fleet.outliers.size(), "outlier")};
  for (const std::string_view kind : enum_names(Trouble{})) {
    const auto count = std::ranges::count(fleet.troubles, enum_named<Trouble>(kind), &FleetTrouble::kind);
    if (count > 0) parts.push_back(fmt::format("{} {}", format_count(static_cast<std::uint64_t>(count)), kind));
  }
  return fmt::format("{} on {}: {}.", status_in_capitals(fleet.status), counted(fleet.nodes, "node"),
                     joined(parts, ", "));
}

std::string render_text(const Fleet& fleet, const Style& style) {
  Page page(style);
  page.paragraph({fleet_headline(fleet), status_piece(fleet.status).tone});

  Table outliers{
      {{"Outlier"}, {"probe"}, {"value", Align::right}, {"its group's", Align::right}, {"group", Align::right}}};
  for (const FleetOutlier& one : fleet.outliers) {
    outliers.rows.push_back({one.node,
                             probe_label(one.norm.probe, one.gpu),
                             {format_value(one.value, one.norm.unit), Tone::bad},
                             format_value(one.norm.median, one.norm.unit),
                             std::to_string(one.group + 1)});
  }
  write_fleet_table(page, std::move(outliers));

  Table troubles{{{}, {}, {"", Align::prose}}};
  for (const FleetTrouble& trouble : fleet.troubles) {
    troubles.rows.push_back({{name_of(trouble.kind), trouble.kind <= Trouble::failed ? Tone::bad : Tone::caution},
                             trouble.node,
                             trouble.reason});
  }
  write_fleet_table(page, std::move(troubles));

  for (std::size_t place = 0; place < fleet.groups.size(); ++place) write_fleet_group(page, fleet.groups[place], place);
  return page.text();
}

}  // namespace dispatchprobe::report
