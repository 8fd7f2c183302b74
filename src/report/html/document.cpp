#include "report/html/document.hpp"

#include <algorithm>
#include <cmath>

#include "base/enum_names.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"

namespace dispatchprobe::report::html {
namespace {

std::string_view tone_name(Tone tone) {
  return spelt("plain", "strong", "faint", "good", "caution", "bad", "accent").at(static_cast<std::size_t>(tone));
}

template <typename Block, typename Matches>
std::optional<Block> take_block(Outline& outline, Matches matches) {
  const auto found = std::ranges::find_if(outline.blocks, [&](const auto& block) {
    return std::holds_alternative<Block>(block) && matches(std::get<Block>(block));
  });
  if (found == outline.blocks.end()) return std::nullopt;
  Block taken = std::get<Block>(std::move(*found));
  outline.blocks.erase(found);
  return taken;
}

}  // namespace

Json json_of_piece(const Piece& piece) { return {{"text", piece.text}, {"tone", tone_name(piece.tone)}}; }

void Document::add(std::string_view heading, Json blocks, bool folded) {
  if (!blocks.empty()) sections.push_back({{"heading", heading}, {"folded", folded}, {"blocks", std::move(blocks)}});
}

Outline outline_of_text(const std::function<std::string(const Style&)>& render_in) {
  Outline outline;
  render_in({.details = true, .outline = &outline});
  return outline;
}

Outline outline_of_page(const std::function<void(Page&)>& write) {
  return outline_of_text([&](const Style& style) {
    Page page(style);
    write(page);
    return page.text();
  });
}

Piece take_paragraph(Outline& outline, std::optional<Tone> tone) {
  const auto matches = [&](const Outline::Paragraph& paragraph) {
    return !paragraph.body.text.empty() && paragraph.body.tone == tone.value_or(paragraph.body.tone) &&
           std::ranges::all_of(paragraph.lead, &std::string::empty, &Piece::text);
  };
  return take_block<Outline::Paragraph>(outline, matches).value_or(Outline::Paragraph{}).body;
}

std::optional<Table> take_table(Outline& outline, std::string_view heading) {
  return take_block<Table>(outline, [&](const Table& table) { return table.columns.front().heading == heading; });
}

Outline take_warnings(Outline& outline) {
  const auto warns = [](const Outline::Paragraph& paragraph) {
    return !paragraph.lead.empty() && trimmed(paragraph.lead.front().text) == "Warning";
  };
  Outline warnings;
  while (auto warning = take_block<Outline::Paragraph>(outline, warns)) warnings.blocks.emplace_back(*warning);
  return warnings;
}

Json paragraph_block(const Piece& body, const std::vector<Piece>& lead) {
  return {{"type", "paragraph"}, {"lead", array_of(lead, json_of_piece)}, {"body", json_of_piece(body)}};
}

Json table_block(const Table& table) {
  const auto column_json = [](const Column& column) {
    return Json{{"heading", column.heading},
                {"align", spelt("left", "right", "name", "prose").at(static_cast<std::size_t>(column.align))}};
  };
  const auto row_json = [](const std::vector<Piece>& row) { return array_of(row, json_of_piece); };
  return {
      {"type", "table"}, {"columns", array_of(table.columns, column_json)}, {"rows", array_of(table.rows, row_json)}};
}

Json table_block(const Table& table, std::string_view gauge_heading, Json gauges) {
  Json block = table_block(table);
  block["gauges"] = {{"heading", gauge_heading}, {"rows", std::move(gauges)}};
  return block;
}

Json gauge(double ratio, double low, double high, Tone tone) {
  if (!(low > 0 && ratio > 0 && std::isfinite(high) && std::isfinite(ratio)))
    return nullptr;  // its scale is logarithmic
  return {{"ratio", ratio}, {"low", low}, {"high", high}, {"tone", tone_name(tone)}};
}

Json blocks_of(const Outline& outline) {
  return array_of(outline.blocks, [](const auto& block) {
    return std::visit(
        Overloaded{[](const Table& table) { return table_block(table); },
                   [](const Outline::Paragraph& paragraph) { return paragraph_block(paragraph.body, paragraph.lead); }},
        block);
  });
}

void append(Json& blocks, const Json& more) { blocks.insert(blocks.end(), more.begin(), more.end()); }

}  // namespace dispatchprobe::report::html
