#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "report/json_parts.hpp"
#include "report/outline.hpp"

// A page is data, worded here and drawn by the modules of web/src. web/src/document.d.ts describes it.
namespace dispatchprobe::report::html {

struct Document {
  std::string subject;
  Piece verdict;
  Json preface = Json::array();  // blocks below the verdict
  Json sections = Json::array();
  std::string plain_text;  // for a browser that runs no script

  // A section with no blocks is left out.
  void add(std::string_view heading, Json blocks, bool folded = false);
};

std::string render(const Document& document);

// What the function writes to a page or renders in a style, with every detail.
Outline outline_of_page(const std::function<void(Page&)>& write);
Outline outline_of_text(const std::function<std::string(const Style&)>& render_in);

// These remove what they return: the first paragraph with no lead, the first table with this heading at its left, and
// every warning.
Piece take_paragraph(Outline& outline, std::optional<Tone> tone = {});
std::optional<Table> take_table(Outline& outline, std::string_view heading);
Outline take_warnings(Outline& outline);

Json json_of_piece(const Piece& piece);
Json paragraph_block(const Piece& body, const std::vector<Piece>& lead = {});
Json table_block(const Table& table);
Json blocks_of(const Outline& outline);
void append(Json& blocks, const Json& more);

// A ratio, drawn beside a table's row against a line at 1.
Json gauge(double ratio, double low, double high, Tone tone);
Json table_block(const Table& table, std::string_view gauge_heading, Json gauges);

}  // namespace dispatchprobe::report::html
