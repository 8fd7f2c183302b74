#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "report/document.hpp"

namespace dispatchprobe::report {
namespace {

constexpr std::size_t gutter = 2;  // between columns, and before whatever is indented
constexpr std::size_t label_margin = 15;
constexpr std::size_t status_margin = 9;
constexpr std::size_t narrowest_name = 16;

struct TerminalWriter {
  Page page;
  std::string area;  // of the last card
  bool after_heading = false;
  bool after_picture = false;  // a table or a drawing

  void operator()(const Paragraph& paragraph) {
    const Role role = paragraph.role;
    if (role == Role::heading || (after_picture && role < Role::note)) page.gap();
    std::vector<Piece> lead;
    if (role == Role::entry || role == Role::warning) {
      lead.emplace_back(padded(paragraph.label.text, label_margin), paragraph.label.tone);
      const Piece& status = paragraph.status;
      if (!status.text.empty()) lead.emplace_back(padded(status.text, status_margin), status.tone);
    } else if (role >= Role::note) {
      lead = {role == Role::item ? "  - " : role == Role::gain ? "    " : "  ", mark_of(role)};
    }
    page.hanging(role == Role::heading ? Piece(paragraph.body.text, Tone::strong) : paragraph.body, lead);
    for (const std::string& line : paragraph.code) page.line({role == Role::advice ? "      " : "    ", line});
    after_heading = role == Role::heading;
    after_picture = false;
  }

  void operator()(const Card& card) {
    for (const Paragraph& part : paragraphs_of(card, std::exchange(area, card.area) != card.area)) (*this)(part);
  }

  void operator()(const Drawing& drawing) {
    begin_picture();
    for (std::vector<Piece> line : drawing.lines) {
      line.insert(line.begin(), padded("", gutter));
      page.line(line);
    }
  }

  void operator()(const Graphic& /*graphic*/) {}

  // Columns that do not fit go on in another table, after the first column again.
  void operator()(Table table) {
    for (std::size_t row = 0; row < table.rows.size(); ++row)
      table.rows[row][0].text.insert(0, 2 * table.depths[row], ' ');
    if (!std::ranges::all_of(table.columns, &std::string::empty, &Column::heading)) {
      std::vector<Piece>& headings = *table.rows.emplace(table.rows.begin());
      for (const Column& column : table.columns) headings.emplace_back(column.heading, Tone::faint);
    }
    const std::vector<std::size_t> widths = widths_of(table);
    std::size_t next = 1;
    do {
      std::vector<std::size_t> shown{0};
      for (std::size_t used = gutter + widths[0]; next < widths.size(); shown.push_back(next++)) {
        used += gutter + widths[next];
        if (used > page.style().width && shown.size() > 1 && table.columns[next].align != Align::prose) break;
      }
      begin_picture();
      for (const auto& row : table.rows) write_row(table, row, shown, widths);
    } while (next < widths.size());
  }

  void begin_picture() {
    if (!std::exchange(after_heading, false)) page.gap();
    after_picture = true;
  }

  std::vector<std::size_t> widths_of(const Table& table) const {
    std::vector<std::size_t> widths(table.columns.size());
    for (const auto& row : table.rows) {
      for (std::size_t at = 0; at < row.size(); ++at)
        widths[at] = std::max(widths[at], columns_of(page.spelling_of(row[at].text)));
    }
    std::size_t total = std::accumulate(widths.begin(), widths.end(), gutter * widths.size());
    for (std::size_t at = 0; at < widths.size() && total > page.style().width; ++at) {
      if (table.columns[at].align != Align::name || widths[at] <= narrowest_name) continue;
      const std::size_t cut = std::min(total - page.style().width, widths[at] - narrowest_name);
      widths[at] -= cut;
      total -= cut;
    }
    return widths;
  }

  void write_row(const Table& table, const std::vector<Piece>& row, const std::vector<std::size_t>& shown,
                 const std::vector<std::size_t>& widths) {
    std::vector<Piece> pieces{padded("", gutter)};
    for (const std::size_t at : shown) {
      const Align align = table.columns[at].align;
      if (align == Align::prose && !row[at].text.empty()) return page.hanging(row[at], pieces);
      const std::string text = page.spelling_of(row[at].text, widths[at]);
      const std::size_t spare = widths[at] - columns_of(text);
      const std::size_t before = align == Align::right ? spare : 0;
      pieces.insert(pieces.end(), {padded("", before), {text, row[at].tone}, padded("", spare - before + gutter)});
    }
    page.line(pieces);
  }
};

}  // namespace

std::string write_terminal(const Document& document) {
  TerminalWriter writer{Page(document.style)};
  Page& page = writer.page;
  page.paragraph({document.subject, Tone::faint});
  page.gap();
  page.paragraph({joined({document.verdict.text, document.reason}, " "), document.verdict.tone});
  for (const Section& section : document.sections) {
    for (const Element& block : section.blocks) std::visit(writer, block);
    page.gap();
  }
  for (const Paragraph& warning : document.warnings) writer(warning);
  page.gap();
  page.paragraph({document.next_step, Tone::faint}, {"More: ", Tone::faint});
  return page.text();
}

}  // namespace dispatchprobe::report
