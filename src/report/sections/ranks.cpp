#include <fmt/core.h>

#include <algorithm>

#include "report/figures.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

std::vector<Column> with_window_columns(std::vector<Column> columns) {
  columns.insert(columns.end(), {{"steps", Align::right},
                                 {"each", Align::right},
                                 {"GPU busy", Align::right},
                                 {"communication", Align::right},
                                 {"first finding"}});
  return columns;
}

std::vector<Piece> with_window_cells(std::vector<Piece> cells, const Window& window) {
  const double communication = share_of_cause(window, Cause::communication);
  cells.insert(cells.end(), {window.iterations ? format_count(static_cast<std::uint64_t>(*window.iterations)) : "",
                             format_duration(per_step(length_of(window), window)),
                             format_percent(share_of(window.busy_ns, length_of(window))),
                             communication > 0 ? format_percent(communication) : ""});
  return cells;
}

Table table_of_ranks(const std::vector<Rank>& ranks) {
  Table table{with_window_columns({{"Rank", Align::right}, {"File", Align::name}})};
  for (const Rank& rank : ranks) {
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

}  // namespace

void add_ranks(Document& document, const Report& report) {
  if (report.ranks.empty() && report.windows.size() < 2) return;
  document.open(report.ranks.empty() ? "Processes and GPUs" : "Ranks");
  document.add_table(report.ranks.empty() ? table_of_windows(report.windows) : table_of_ranks(report.ranks));
  if (report.windows.empty()) return;
  const auto described = std::ranges::find(report.ranks, true, &Rank::described);
  const std::string which = described == report.ranks.end() ? "the first row" : described->file;
  document.add(Role::note, {fmt::format("The rest of this report describes the busiest: {}.", which), Tone::faint});
}

}  // namespace dispatchprobe::report
