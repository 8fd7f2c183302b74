#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/text.hpp"
#include "preflight/wording.hpp"
#include "report/check/check_report.hpp"
#include "report/check/fleet_report.hpp"

namespace dispatchprobe::report {
namespace {

std::size_t most_fleet_rows(const Document& document, std::size_t in_brief) {
  return document.style.details ? std::numeric_limits<std::size_t>::max() : in_brief;
}

std::string more_rows(std::size_t hidden) {
  return fmt::format("{} more; --details lists them.", format_count(hidden));
}

// A node's name alone does not lead to the file where nodes have several.
std::string mention_of_file(const Fleet& fleet, const std::string& file) {
  return fleet.results == fleet.nodes || file.empty() ? "" : "See " + file;
}

// The outliers of one result, the worst first. With --details, each is a row by itself.
std::vector<std::vector<const FleetOutlier*>> outlier_rows(const Fleet& fleet, const Style& style) {
  std::vector<std::vector<const FleetOutlier*>> rows;
  std::map<std::string_view, std::size_t> row_of_file;
  for (const FleetOutlier& one : fleet.outliers) {
    const auto [entry, first] = row_of_file.try_emplace(one.file, rows.size());
    (first || style.details ? rows.emplace_back() : rows[entry->second]).push_back(&one);
  }
  return rows;
}

std::vector<Piece> outlier_cells(const Fleet& fleet, const std::vector<const FleetOutlier*>& row) {
  const FleetOutlier& worst = *row.front();
  std::vector<int> gpus;
  std::vector<std::string> others;
  for (const FleetOutlier* one : row) {
    if (one->norm.probe == worst.norm.probe) {
      if (one->gpu) gpus.push_back(*one->gpu);
    } else if (std::ranges::count(others, one->norm.probe) == 0) {
      others.push_back(one->norm.probe);
    }
  }
  return {
      worst.node,
      worst.norm.probe + (gpus.empty() ? "" : " (" + describe_gpus(gpus) + ")"),
      {format_value(worst.value, worst.norm.unit), Tone::bad},
      format_value(worst.norm.median, worst.norm.unit),
      std::to_string(worst.group + 1),
      joined({others.empty() ? "" : "Also " + joined(others, ", ") + ".", mention_of_file(fleet, worst.file)}, " ")};
}

void add_outliers(Document& document, const Fleet& fleet) {
  Table table{.columns = {{"Outlier"},
                          {"probe"},
                          {"value", Align::right},
                          {"median", Align::right},
                          {"group", Align::right},
                          {"", Align::prose}},
              .gauge_heading = "over the median"};
  const auto rows = outlier_rows(fleet, document.style);
  const std::size_t shown = std::min(rows.size(), most_fleet_rows(document, 20));
  for (std::size_t place = 0; place < shown; ++place) {
    table.rows.push_back(outlier_cells(fleet, rows[place]));
    table.gauges.push_back(ratio_gauge(rows[place].front()->value, rows[place].front()->norm.median, Tone::bad));
  }
  document.open("Outliers");
  document.add_table(std::move(table));
  if (shown < rows.size()) document.add(Role::note, {more_rows(rows.size() - shown), Tone::faint});
}

// Nodes that fail in the same probes share an entry, so that a whole rack takes a few lines and none is left out.
void add_failed_nodes(Document& document, const Fleet& fleet) {
  std::vector<std::vector<const FleetTrouble*>> entries;
  std::map<std::string_view, std::size_t> entry_of_reason;
  for (const FleetTrouble& trouble : fleet.troubles) {
    if (trouble.kind != Trouble::failed) continue;
    const auto [known, first] = entry_of_reason.try_emplace(trouble.reason, entries.size());
    (first || document.style.details ? entries.emplace_back() : entries[known->second]).push_back(&trouble);
  }
  for (const auto& alike : entries) {
    const FleetTrouble& first = *alike.front();
    std::vector<std::string> nodes;
    nodes.reserve(alike.size());
    for (const FleetTrouble* trouble : alike) nodes.push_back(trouble->node);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    document.open(&alike == &entries.front() ? "Failed nodes" : "");
    document.add({Role::entry,
                  joined({joined(nodes, ", ") + ":", first.reason, mention_of_file(fleet, first.file)}, " "),
                  {"failed", Tone::bad}});
    for (const FleetCause& cause : first.causes) {
      if (!cause.summary.ends_with(first.reason)) {
        document.add(Role::item,
                     fmt::format("{}{}: {}", cause.probe, nodes.size() > 1 ? " on " + first.node : "", cause.summary));
      }
      if (!cause.remedy.empty()) document.add(Role::advice, cause.remedy);
    }
  }
}

// Each kind is cut short by itself, so that a rack of missing nodes does not hide another.
void add_troubles(Document& document, const Fleet& fleet) {
  Table table{{{}, {}, {"", Align::prose}}};
  const auto add_rows = [&](const Piece& kind, std::span<const FleetTrouble> troubles) {
    const std::size_t shown = std::min(troubles.size(), most_fleet_rows(document, 10));
    for (const FleetTrouble& trouble : troubles.first(shown)) {
      const std::string file = trouble.kind == Trouble::unreadable ? "" : mention_of_file(fleet, trouble.file);
      const bool why = trouble.kind == Trouble::warned && !trouble.causes.empty();
      table.rows.push_back(
          {kind, trouble.node, joined({trouble.reason, why ? trouble.causes.front().summary : "", file}, " ")});
    }
    if (shown < troubles.size()) table.rows.push_back({kind, "", {more_rows(troubles.size() - shown), Tone::faint}});
  };
  for (auto first = fleet.troubles.begin(); first != fleet.troubles.end();) {
    const auto end = std::ranges::upper_bound(first, fleet.troubles.end(), first->kind, {}, &FleetTrouble::kind);
    if (first->kind != Trouble::failed)
      add_rows({name_of(first->kind), always_fails(first->kind) ? Tone::bad : Tone::caution}, {first, end});
    first = end;
  }
  add_rows({"replaced", Tone::faint}, fleet.replaced);
  document.open("Other troubles");
  document.add_table(std::move(table));
}

std::string outlier_tally(const Fleet& fleet) {
  if (std::ranges::none_of(fleet.groups, &FleetGroup::compared)) return "too few alike to compare";
  if (fleet.outliers.empty()) return "no outlier";
  std::set<std::string_view> nodes;
  for (const FleetOutlier& one : fleet.outliers) nodes.insert(one.node);
  return fmt::format("{} on {}", counted(fleet.outliers.size(), "outlier"), counted(nodes.size(), "node"));
}

void add_fleet_group(Document& document, const FleetGroup& group, std::size_t place) {
  document.open(place == 0 ? "Groups of like hardware" : "");
  document.add_entry(fmt::format("Group {}", place + 1),
                     fmt::format("{} · {}{}", counted(group.nodes, "node"), group.hardware,
                                 group.compared ? "" : " · too few to compare"));
  if (!document.style.details) return;
  Table table{{{"probe"}, {"median", Align::right}, {"deviation", Align::right}, {"samples", Align::right}}};
  for (const FleetNorm& norm : group.norms) {
    table.rows.push_back({norm.probe, format_value(norm.median, norm.unit), format_value(norm.deviation, norm.unit),
                          format_count(norm.samples)});
  }
  document.add_table(std::move(table));
}

std::string fleet_tally(const Fleet& fleet) {
  std::vector<std::string> parts{outlier_tally(fleet)};
  for (const std::string_view kind : enum_names(Trouble{})) {
    const auto count = std::ranges::count(fleet.troubles, enum_named<Trouble>(kind), &FleetTrouble::kind);
    if (count > 0) parts.push_back(fmt::format("{} {}", format_count(static_cast<std::uint64_t>(count)), kind));
  }
  if (!fleet.replaced.empty())
    parts.push_back(counted(fleet.replaced.size(), "failure") + " replaced by a newer result");
  return joined(parts, ", ") + ".";
}

std::string fleet_status(const Fleet& fleet) {
  const std::size_t all =
      fleet.nodes + static_cast<std::size_t>(std::ranges::count(fleet.troubles, Trouble::missing, &FleetTrouble::kind));
  std::set<std::string_view> warned;
  for (const FleetTrouble& trouble : fleet.troubles) warned.insert(trouble.node);
  const std::size_t concerned = fleet.status == CheckStatus::fail   ? fleet.failing_nodes
                                : fleet.status == CheckStatus::warn ? warned.size()
                                                                    : all;
  const std::string nodes = counted(all, "node");
  return fmt::format("{}{}{}:", status_in_capitals(fleet.status),
                     concerned == all ? " for " + nodes
                     : concerned == 0 ? ", though none of " + nodes + " failed"
                                      : fmt::format(" for {} of {}", format_count(concerned), nodes),
                     fleet.results == fleet.nodes ? "" : ", from " + counted(fleet.results, "result"));
}

}  // namespace

std::string fleet_headline(const Fleet& fleet) { return fleet_status(fleet) + " " + fleet_tally(fleet); }

std::string render_text(const Fleet& fleet, const Style& style) {
  Document document{style, "", {fleet_status(fleet), status_piece(fleet.status).tone}, fleet_tally(fleet)};
  add_failed_nodes(document, fleet);
  add_outliers(document, fleet);
  add_troubles(document, fleet);
  for (std::size_t place = 0; place < fleet.groups.size(); ++place)
    add_fleet_group(document, fleet.groups[place], place);
  return document.text();
}

}  // namespace dispatchprobe::report
