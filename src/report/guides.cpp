#include "report/guides.hpp"

#include <algorithm>
#include <sstream>
#include <tuple>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace dispatchprobe {

std::span<const EmbeddedFile> overview_guides();
std::span<const EmbeddedFile> finding_guides();
std::span<const EmbeddedFile> strategy_guides();

namespace report {
namespace {

std::vector<Block> parse_blocks(const std::string& markdown) {
  using enum Block::Kind;
  constexpr std::string_view fence = "```";
  std::vector<Block> blocks;
  bool continues = false;
  std::istringstream lines(markdown);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(fence)) {
      blocks.push_back({.kind = code, .language = line.substr(fence.size())});
      while (std::getline(lines, line) && line != fence) blocks.back().text += line + '\n';
    } else if (line.starts_with("### ") || line.starts_with("- ")) {
      blocks.push_back({line.front() == '#' ? heading : item, line.substr(line.find(' ') + 1)});
    } else if (!line.empty() && continues) {
      blocks.back().text.append(" ").append(trimmed(line));
    } else if (!line.empty()) {
      blocks.push_back({paragraph, line});
    }
    continues = !line.empty() && (blocks.back().kind == paragraph || blocks.back().kind == item);
  }
  return blocks;
}

std::vector<Guide> read_guides() {
  std::vector<Guide> all;
  for (const auto& [kind, files] :
       {std::pair(GuideKind::overview, overview_guides()), std::pair(GuideKind::finding, finding_guides()),
        std::pair(GuideKind::strategy, strategy_guides())}) {
    for (const EmbeddedFile& file : files) {
      std::string markdown(file.contents);
      std::erase(markdown, '\r');  // git may check text out with Windows line ends
      all.push_back({std::string(file.name.substr(0, file.name.rfind('.'))), kind, markdown, parse_blocks(markdown)});
    }
  }
  std::ranges::sort(all, {}, [](const Guide& guide) { return std::tie(guide.kind, guide.name); });
  return all;
}

}  // namespace

const std::vector<Guide>& guides() {
  static const std::vector<Guide> all = read_guides();
  return all;
}

const Guide* find_guide(std::string_view name) {
  const auto found =
      std::ranges::find_if(guides(), [&](const Guide& guide) { return lower_case(guide.name) == lower_case(name); });
  return found == guides().end() ? nullptr : &*found;
}

std::span<const Block> section_of(const Guide& guide, std::string_view heading) {
  const auto is_heading = [](const Block& block) { return block.kind == Block::Kind::heading; };
  const auto start = std::ranges::find_if(
      guide.blocks, [&](const Block& block) { return is_heading(block) && block.text == heading; });
  if (start == guide.blocks.end()) return {};
  return {start + 1, std::find_if(start + 1, guide.blocks.end(), is_heading)};
}

}  // namespace report
}  // namespace dispatchprobe
