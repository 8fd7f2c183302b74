#include "report/document.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace dispatchprobe::report {

Paragraph sentence_with_code(Role role, const std::string& text) {
  const std::vector<std::string_view> lines = split_list(text, '\n');
  if (lines.empty()) return {role};
  return {.role = role, .body = lines.front(), .code = std::vector<std::string>(lines.begin() + 1, lines.end())};
}

void Document::add(Paragraph paragraph) {
  if (!paragraph.body.text.empty() || !paragraph.code.empty()) add_block(std::move(paragraph));
}

void Document::add_table(Table table) {
  for (auto& row : table.rows) row.resize(table.columns.size());
  for (auto at = std::ssize(table.columns) - 1; at >= 0; --at) {
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return !row.begin()[at].text.empty(); })) continue;
    table.columns.erase(table.columns.begin() + at);
    for (auto& row : table.rows) row.erase(row.begin() + at);
  }
  table.depths.resize(table.rows.size());
  if (!table.columns.empty()) add_block(std::move(table));
}

void Document::warn(const std::string& text) {
  warnings.push_back(sentence_with_code(Role::warning, text));
  warnings.back().label = {"Warning", Tone::caution};
}

std::string Document::text() const {
  if (is_page()) return write_html(*this);
  return style.medium == Medium::markdown ? write_markdown(*this) : write_terminal(*this);
}

Piece mark_of(Role role) {
  switch (role) {
    case Role::site: return {"at ", Tone::faint};
    case Role::range: return {"in ", Tone::faint};
    case Role::obstacle: return {"! ", Tone::caution};
    case Role::advice: return {"→ ", Tone::accent};
    default: return {};
  }
}

std::vector<Paragraph> paragraphs_of(const Card& card, bool names_area) {
  std::vector<Paragraph> paragraphs{{Role::entry,
                                     {joined({card.code, card.strategy}, " → "), Tone::strong},
                                     {names_area ? card.area : "", Tone::strong},
                                     {name_of(card.level), card.level == Level::problem ? Tone::bad : Tone::caution}},
                                    {Role::note, card.summary}};
  paragraphs.insert(paragraphs.end(), card.remarks.begin(), card.remarks.end());
  return paragraphs;
}

}  // namespace dispatchprobe::report
