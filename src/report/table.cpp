#include "report/table.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "report/outline.hpp"

namespace dispatchprobe::report {
namespace {

constexpr std::size_t gutter = 2;
constexpr std::size_t narrowest_name = 16;

// 0 for a column that is left out.
std::vector<std::size_t> column_widths(const Table& table, std::size_t room) {
  std::vector<std::size_t> widths(table.columns.size());
  for (const auto& row : table.rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      widths.at(at) = std::max(widths.at(at), columns_of(printable(row[at].text)));
    }
  }
  std::size_t total = 0;
  for (std::size_t at = 0; at < widths.size(); ++at) {
    if (widths[at] == 0) continue;
    widths[at] = std::max(widths[at], columns_of(table.columns[at].heading));
    total += widths[at] + (total == 0 ? 0 : gutter);
  }
  for (std::size_t at = 0; at < widths.size() && total > room; ++at) {
    if (table.columns[at].align != Align::name || widths[at] <= narrowest_name) continue;
    const std::size_t cut = std::min(total - room, widths[at] - narrowest_name);
    widths[at] -= cut;
    total -= cut;
  }
  return widths;
}

void write_row(Page& page, const Table& table, const std::vector<std::size_t>& widths, const std::vector<Piece>& row,
               std::size_t indent) {
  std::vector<Piece> pieces{std::string(indent, ' ')};
  std::string so_far = pieces.front().text;
  for (std::size_t at = 0; at < row.size(); ++at) {
    if (widths[at] == 0) continue;
    if (table.columns[at].align == Align::prose && columns_of(so_far + row[at].text) > page.style().width) {
      page.paragraph(row[at], so_far);
      return;
    }
    const std::string text = shortened(printable(row[at].text), widths[at]);
    const std::size_t spare = widths[at] - columns_of(text);
    const std::size_t before = table.columns[at].align == Align::right ? spare : 0;
    pieces.insert(pieces.end(), {std::string(before, ' '), {text, row[at].tone}, padded("", spare - before + gutter)});
    so_far += padded(padded("", before) + text, widths[at] + gutter);
  }
  page.line(pieces);
}

}  // namespace

void write_table(Page& page, const Table& table, std::size_t indent) {
  if (table.rows.empty()) return;
  if (page.style().outline != nullptr) return page.style().outline->blocks.push_back(table);
  const auto widths = column_widths(table, page.style().width - std::min(page.style().width, indent));
  std::vector<Piece> headings;
  headings.reserve(table.columns.size());
  for (const Column& column : table.columns) headings.emplace_back(column.heading, Tone::faint);
  if (std::ranges::any_of(headings, [](const Piece& heading) { return !heading.text.empty(); })) {
    write_row(page, table, widths, headings, indent);
  }
  for (const auto& row : table.rows) write_row(page, table, widths, row, indent);
}

}  // namespace dispatchprobe::report
