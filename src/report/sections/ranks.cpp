#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/figures.hpp"
#include "report/html/graphics.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

std::vector<Column> with_window_columns(std::vector<Column> columns) {
  columns.insert(columns.end(), {{"steps", Align::right},
                                 {"each", Align::right},
                                 {"GPU busy", Align::right},
                                 {"communication", Align::right},
                                 {"waiting", Align::right},
                                 {"first finding"}});
  return columns;
}

std::vector<Piece> with_window_cells(std::vector<Piece> cells, const Window& window) {
  const double communication = share_of_cause(window, Cause::communication);
  cells.insert(cells.end(), {window.iterations ? format_count(static_cast<std::uint64_t>(*window.iterations)) : "",
                             format_duration(per_step(length_of(window), window)),
                             format_percent(share_of(window.busy_ns, length_of(window))),
                             communication > 0 ? format_percent(communication) : "",
                             window.waiting_ns ? format_percent(share_of(*window.waiting_ns, length_of(window))) : ""});
  return cells;
}

// All or, of too many, the described one, those with a problem, and those that wait the least.
std::vector<const Rank*> ranks_to_show(const std::vector<Rank>& ranks, std::size_t most) {
  std::vector<const Rank*> shown;
  shown.reserve(ranks.size());
  for (const Rank& rank : ranks) shown.push_back(&rank);
  std::ranges::stable_sort(shown, {}, [](const Rank* rank) {
    const bool healthy = rank->window && (rank->findings.empty() || rank->findings.front().level != Level::problem);
    return std::tuple(!rank->described, healthy, rank->window ? rank->window->waiting_ns.value_or(0) : 0);
  });
  shown.resize(std::min(shown.size(), most));
  std::ranges::sort(shown);
  return shown;
}

Table table_of_ranks(const std::vector<const Rank*>& ranks) {
  Table table{with_window_columns({{"Rank", Align::right}, {"File", Align::name}})};
  for (const Rank* shown : ranks) {
    const Rank& rank = *shown;
    std::vector<Piece> row{rank.number ? std::to_string(*rank.number) : "", rank.file};
    if (rank.window) row = with_window_cells(row, *rank.window);
    row.resize(table.columns.size());
    if (!rank.window) row.back() = {"no GPU work", Tone::caution};
    if (!rank.findings.empty()) {
      const Finding& first = rank.findings.front();
      row.back() = first.level == Level::problem ? Piece(first.code, Tone::bad) : Piece(first.code + " (hint)");
    }
    table.rows.push_back(row);
  }
  return table;
}

Table table_of_windows(const std::vector<Window>& windows) {
  Table table{with_window_columns({{"Process", Align::right}, {"GPU", Align::right}})};
  for (const Window& window : windows) {
    table.rows.push_back(with_window_cells({std::to_string(window.process), std::to_string(window.device)}, window));
  }
  return table;
}

void add_rank_grid(Document& document, const Report& report, const RankGrid& grid) {
  Json rows = Json::array();
  for (const RankGrid::Row& row : grid.rows) {
    Json cells = Json::array();
    for (const auto& [late_ns, waiting_ns] : row.cells) {
      const bool late = late_ns > 0;
      const Nanos time = late ? late_ns : waiting_ns;
      cells.push_back({{"ns", time},
                       {"late", late},
                       {"label", fmt::format("{} {}: {} {}", capitalized(noun_for(step_noun(report))),
                                             cells.size() * grid.steps_a_cell + 1, late ? "late by" : "waited",
                                             format_duration(time))}});
    }
    rows.push_back({{"name", printable(row.name)}, {"cells", std::move(cells)}});
  }
  const std::string caption = joined(
      {fmt::format(
           "Ranks against {}. A red cell with a dot came late to its collectives, and a violet one waited in them.",
           plural_of_step(report)),
       grid.steps_a_cell > 1 ? fmt::format("Each shows the worst of {}.", grid.steps_a_cell) : "",
       grid.rows_left_out > 0 ? fmt::format("{} left out.", counted(grid.rows_left_out, "rank is", "ranks are")) : ""},
      " ");
  html::add_graphic(document, {{"type", "ranks"}, {"caption", caption}, {"rows", std::move(rows)}});
}

}  // namespace

void add_ranks(Document& document, const Report& report) {
  constexpr std::size_t rows_on_a_screen = 8;
  constexpr std::size_t rows_on_a_page = 64;
  if (report.ranks.empty() && report.windows.size() < 2) return;
  document.open(report.ranks.empty() ? "Processes and GPUs" : "Ranks");
  const std::vector<const Rank*> shown = ranks_to_show(report.ranks, document.is_page()       ? rows_on_a_page
                                                                     : document.style.details ? report.ranks.size()
                                                                                              : rows_on_a_screen);
  document.add_table(report.ranks.empty() ? table_of_windows(report.windows) : table_of_ranks(shown));
  if (report.windows.empty()) return;
  const auto described = std::ranges::find(report.ranks, true, &Rank::described);
  const bool at_fault = report.communication && !report.communication->stragglers.empty();
  const std::size_t hidden = report.ranks.size() - shown.size();
  document.add(Role::note,
               {joined({hidden > 0 ? fmt::format("--details lists the other {}.", format_count(hidden)) : "",
                        fmt::format("The rest of this report describes the {}: {}.",
                                    at_fault ? "one that the others wait for most" : "busiest",
                                    described == report.ranks.end() ? "the first row" : described->file)},
                       " "),
                Tone::faint});
  if (document.is_page() && report.communication && !report.communication->grid.rows.empty())
    add_rank_grid(document, report, report.communication->grid);
}

}  // namespace dispatchprobe::report
