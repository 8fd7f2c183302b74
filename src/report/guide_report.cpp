#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.hpp"
#include "report/guides.hpp"
#include "report/json_parts.hpp"

namespace dispatchprobe::report {
namespace {

std::string without_backticks(std::string text) {
  std::erase(text, '`');
  return text;
}

void write_blocks(Page& page, std::span<const Block> blocks) {
  Block::Kind previous = Block::Kind::heading;
  for (const Block& block : blocks) {
    const bool joins = previous == Block::Kind::heading || (previous == block.kind && block.kind == Block::Kind::item);
    if (!joins || block.kind == Block::Kind::heading) page.gap();
    previous = block.kind;
    std::istringstream lines(block.text);
    switch (block.kind) {
      case Block::Kind::heading: page.line({{block.text, Tone::strong}}); break;
      case Block::Kind::paragraph: page.paragraph(without_backticks(block.text), "  "); break;
      case Block::Kind::item: page.paragraph(without_backticks(block.text), "  - "); break;
      case Block::Kind::code:
        for (std::string line; std::getline(lines, line);) page.line({"  ", {line, Tone::accent}});
        break;
    }
  }
}

void write_usual_fix(Page& page, const Guide& finding) {
  const auto strategies = section_of(finding, "Strategies");
  if (strategies.empty()) return;
  const std::string& first = strategies.front().text;
  const Guide* strategy = find_guide(without_backticks(first.substr(0, first.find(':'))));
  if (!strategy) return;
  for (const std::string_view heading : {"Before", "After"}) {
    page.gap();
    page.line({{fmt::format("{} {}", heading, strategy->name), Tone::strong}});
    write_blocks(page, section_of(*strategy, heading));
  }
  page.gap();
  page.line({{"When it hurts, what it needs, and pitfalls: dispatchprobe explain " + strategy->name, Tone::faint}});
}

void write_index(Page& page) {
  for (const auto& [kind, heading] :
       {std::pair(GuideKind::finding, "Findings"), std::pair(GuideKind::strategy, "Strategies")}) {
    std::vector<std::string> names;
    for (const Guide& guide : guides()) {
      if (guide.kind == kind) names.push_back(guide.name);
    }
    page.gap();
    page.line({{heading, Tone::strong}});
    page.paragraph(joined(names, ", "), "  ");
  }
  page.gap();
  page.line({{"More: dispatchprobe explain NAME", Tone::faint}});
}

std::string markdown_index(std::span<const Guide> chosen) {
  std::string index =
      "# Findings and strategies\n\n"
      "What `dispatchprobe explain` shows. This page is made from `src/catalog/guides/` by\n"
      "`dispatchprobe explain --all --format markdown > docs/guides.md`, so edit those files instead.\n\n"
      "| Guide | Kind | In short |\n|---|---|---|\n";
  for (const Guide& guide : chosen) {
    index += fmt::format("| [{}](#{}) | {} | {} |\n", guide.name, lower_case(guide.name), name_of(guide.kind),
                         guide.blocks.front().text);
  }
  return index;
}

}  // namespace

std::string render_text(const Guide& guide, const Style& style) {
  Page page(style);
  const std::string summary = without_backticks(guide.blocks.front().text);
  page.paragraph({guide.kind == GuideKind::overview ? summary : guide.name + ": " + summary, Tone::strong});
  write_blocks(page, std::span(guide.blocks).subspan(1));
  if (guide.kind == GuideKind::finding) write_usual_fix(page, guide);
  if (guide.kind == GuideKind::overview) write_index(page);
  return page.text();
}

std::string render_markdown(std::span<const Guide> chosen) {
  std::vector<std::string> parts{chosen.size() > 1 ? markdown_index(chosen) : ""};
  for (const Guide& guide : chosen) parts.push_back(fmt::format("## {}\n\n{}", guide.name, guide.markdown));
  return joined(parts, "\n");
}

std::string render_json(std::span<const Guide> chosen) {
  Json json = json_document("dispatchprobe.explain/1");
  for (const Guide& guide : chosen) {
    json["guides"].push_back({{"name", guide.name},
                              {"kind", name_of(guide.kind)},
                              {"summary", without_backticks(guide.blocks.front().text)},
                              {"markdown", guide.markdown}});
  }
  return json_text(json);
}

}  // namespace dispatchprobe::report
