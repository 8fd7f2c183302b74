#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "report/document.hpp"
#include "report/json_parts.hpp"

namespace dispatchprobe {

std::span<const EmbeddedFile> page_modules();
std::span<const EmbeddedFile> page_styles();

namespace report {
namespace {

// With this policy the page cannot load or send anything, whatever a name in it says.
constexpr const char* page_template = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{styles}</style>
<script type="importmap">{modules}</script>
</head>
<body>
<noscript><pre>{text}</pre></noscript>
<script type="application/json" id="document">{document}</script>
<script type="module">import "#page/main.js";</script>
</body>
</html>
)";

std::string as_html_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    escaped += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return escaped;
}

// With no '<' in it, nothing can end its element or open a comment.
std::string as_script_text(const Json& json) {
  std::string escaped;
  for (const char letter : json.dump()) {
    if (letter == '<') {
      escaped += "\\u003c";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

void make_printable(Json& json) {
  if (json.is_string()) json = printable(json.get_ref<const std::string&>());
  if (!json.is_structured()) return;
  for (Json& part : json) make_printable(part);
}

// The modules stay as they are written, each in a URL of its own, so the build needs no bundler.
Json import_map() {
  Json imports;
  for (const EmbeddedFile& module : page_modules()) {
    std::string url = "data:text/javascript;charset=utf-8,";
    for (const char letter : module.contents) {
      const auto byte = static_cast<unsigned char>(letter);
      url += byte < ' ' || byte > '~' || letter == '%' || letter == '#' || letter == '?' ? fmt::format("%{:02X}", byte)
                                                                                         : std::string(1, letter);
    }
    imports[fmt::format("#page/{}", module.name)] = url;
  }
  return {{"imports", imports}};
}

std::string_view tone_name(Tone tone) {
  return spelt("plain", "strong", "faint", "good", "caution", "bad", "accent").at(static_cast<std::size_t>(tone));
}

Json piece_json(const Piece& piece) { return {{"text", piece.text}, {"tone", tone_name(piece.tone)}}; }

Json column_json(const Column& column) {
  return {{"heading", column.heading},
          {"align", spelt("left", "right", "name", "prose").at(static_cast<std::size_t>(column.align))}};
}

Json gauge_json(const Gauge& gauge) {
  const auto& [ratio, low, high, tone] = gauge;
  const bool fits_log_scale = low > 0 && ratio > 0 && std::isfinite(high + ratio);
  if (!fits_log_scale) return nullptr;
  return {{"ratio", ratio}, {"low", low}, {"high", high}, {"tone", tone_name(tone)}};
}

Json place_json(const std::optional<Picture::Place>& place) {
  return place ? Json{{"lane", place->lane}, {"start", place->start}, {"end", place->end}} : Json();
}

Json exhibit_json(const Picture::Exhibit& exhibit, std::size_t picture) {
  return {{"picture", picture},
          {"code", exhibit.code},
          {"start", exhibit.start},
          {"end", exhibit.end},
          {"blocker", place_json(exhibit.blocker)},
          {"subject", place_json(exhibit.subject)}};
}

struct BlockAsJson {
  Json operator()(const Paragraph& paragraph) const {
    constexpr auto roles =
        spelt("plain", "heading", "entry", "warning", "note", "item", "site", "range", "obstacle", "advice", "gain");
    return {{"type", "paragraph"},
            {"role", roles.at(static_cast<std::size_t>(paragraph.role))},
            {"label", piece_json(paragraph.role < Role::note ? paragraph.label : mark_of(paragraph.role))},
            {"status", piece_json(paragraph.status)},
            {"body", piece_json(paragraph.body)},
            {"code", paragraph.code}};
  }

  Json operator()(const Table& table) const {
    Json json{{"type", "table"},
              {"columns", array_of(table.columns, column_json)},
              {"rows", array_of(table.rows, [](const std::vector<Piece>& row) { return array_of(row, piece_json); })},
              {"depths", table.depths}};
    if (!table.gauges.empty())
      json["gauges"] = {{"heading", table.gauge_heading}, {"rows", array_of(table.gauges, gauge_json)}};
    return json;
  }

  Json operator()(const Card& card) const {
    Json exhibit = card.exhibit ? exhibit_json(*card.exhibit, card.picture) : Json();
    if (card.exhibit && card.earlier_exhibit) exhibit["counterpart"] = exhibit_json(*card.earlier_exhibit, 0);
    return {{"type", "finding"},
            {"code", card.code},
            {"level", name_of(card.level)},
            {"fate", card.fate ? Json(name_of(*card.fate)) : Json()},
            {"area", card.area},
            {"headline", card.headline},
            {"summary", card.summary},
            {"remarks", array_of(card.remarks, *this)},
            {"exhibit", std::move(exhibit)}};
  }

  Json operator()(const Drawing& /*drawing*/) const { return nullptr; }
  Json operator()(const Graphic& graphic) const { return *graphic.data; }
};

}  // namespace

std::string write_html(const Document& document) {
  Json data = json_document("dispatchprobe.page/1");
  data["subject"] = document.subject;
  data["verdict"] = piece_json(document.verdict);
  data["reason"] = document.reason;
  data["warnings"] = array_of(document.warnings, BlockAsJson{});
  Json& sections = data["sections"] = Json::array();
  for (const Section& section : document.sections) {
    if (sections.empty() || !section.heading.empty())
      sections.push_back({{"heading", section.heading}, {"folded", section.folded}, {"blocks", Json::array()}});
    for (const Element& block : section.blocks) {
      Json json = std::visit(BlockAsJson{}, block);
      if (!json.is_null()) sections.back()["blocks"].push_back(std::move(json));
    }
  }
  make_printable(data);
  std::string styles;
  for (const EmbeddedFile& file : page_styles()) styles += file.contents;
  const std::string title = printable(joined({document.verdict.text, document.reason}, " "));
  return fmt::format(page_template, fmt::arg("title", as_html_text(title)), fmt::arg("styles", styles),
                     fmt::arg("modules", as_script_text(import_map())),
                     fmt::arg("text", as_html_text(write_terminal(document))),
                     fmt::arg("document", as_script_text(data)));
}

}  // namespace report
}  // namespace dispatchprobe
