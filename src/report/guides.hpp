#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "report/page.hpp"

// What `explain` shows. A guide is a file in guides/, in a small part of Markdown: a first paragraph that sums it up,
// "### " headings, paragraphs, "- " items and fenced code.
namespace dispatchprobe::report {

enum class GuideKind { overview, finding, strategy };
constexpr auto enum_names(GuideKind /*tag*/) { return spelt("overview", "finding", "strategy"); }

struct Block {
  enum class Kind { heading, paragraph, item, code };
  Kind kind = Kind::paragraph;
  std::string text;
  std::string language;  // of code
};

struct Guide {
  std::string name;
  GuideKind kind = GuideKind::overview;
  std::string markdown;
  std::vector<Block> blocks;
};

// The decision guide, then findings, then strategies.
const std::vector<Guide>& guides();

const Guide* find_guide(std::string_view name);  // in any case; null if there is none

// The blocks between a heading and the next.
std::span<const Block> section_of(const Guide& guide, std::string_view heading);

// A finding's guide ends with the before and after of its first strategy, and the decision guide with an index.
std::string render_text(const Guide& guide, const Style& style);

std::string render_markdown(std::span<const Guide> chosen);
std::string render_json(std::span<const Guide> chosen);

}  // namespace dispatchprobe::report
