#include "report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/enum_names.hpp"
#include "base/text.hpp"
#include "platform/terminal.hpp"
#include "report/markdown.hpp"
#include "report/outline.hpp"

namespace dispatchprobe::report {
namespace {

constexpr std::size_t narrowest_page = 40;
constexpr std::size_t widest_page = 120;  // longer lines of prose are hard to follow

bool starts_code_point(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

std::string_view graphic_rendition(Tone tone) {
  switch (tone) {
    case Tone::plain: return "0";
    case Tone::strong: return "1";
    case Tone::faint: return "2";
    case Tone::good: return "32";
    case Tone::caution: return "33";
    case Tone::bad: return "1;31";
    case Tone::accent: return "36";
  }
  return "0";
}

// A figure and its unit are one word, so that no line parts them.
std::vector<std::string> words_of(const std::string& text) {
  static constexpr auto units = spelt("ns", "µs", "ms", "s", "B", "KiB", "MiB", "GiB", "MB/s", "GB/s");
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) {
    const bool is_unit = std::ranges::count(units, word.substr(0, word.find_first_of(".,;:)"))) > 0;
    if (is_unit && !words.empty()) {
      words.back() += ' ' + word;
    } else {
      words.push_back(word);
    }
  }
  return words;
}

std::vector<std::string> wrapped(const std::string& text, std::size_t columns) {
  if (text.starts_with(' ')) return {text};
  std::vector<std::string> lines(1);
  for (const std::string& word : words_of(text)) {
    if (lines.back().empty()) {
      lines.back() = word;
    } else if (columns_of(lines.back()) + 1 + columns_of(word) <= columns) {
      lines.back() += ' ' + word;
    } else {
      lines.push_back(word);
    }
  }
  return lines;
}

}  // namespace

Style style_for(std::FILE* stream) {
  Style style{.colour = platform::wants_colour(stream)};
  if (const int width = platform::terminal_width(stream); width > 0) {
    style.width = std::clamp(static_cast<std::size_t>(width), narrowest_page, widest_page);
  }
  return style;
}

std::size_t columns_of(std::string_view text) { return std::ranges::count_if(text, starts_code_point); }

std::string padded(std::string_view text, std::size_t columns) {
  return std::string(text).append(columns - std::min(columns, columns_of(text)), ' ');
}

std::string shortened(std::string_view text, std::size_t columns) {
  if (columns_of(text) <= columns) return std::string(text);
  std::size_t end = 0;
  for (std::size_t seen = 0; end < text.size(); ++end) {
    if (starts_code_point(text[end]) && ++seen >= columns) break;
  }
  return std::string(text.substr(0, end)) + "…";
}

Page::Page(const Style& style) : style_(style) {
  if (!style.markdown || style.outline != nullptr) return;
  for_markdown_ = std::make_shared<Outline>();
  style_ = {.details = style.details, .markdown = true, .outline = for_markdown_.get()};
}

std::string Page::text() const { return for_markdown_ ? markdown_of(*for_markdown_) : text_; }

void Page::line(const std::vector<Piece>& pieces) {
  if (style_.outline != nullptr) return style_.outline->blocks.push_back(Outline::Paragraph{pieces});
  if (std::exchange(gap_wanted_, false)) text_ += '\n';
  for (const Piece& piece : pieces) {
    const std::string safe = printable(piece.text);
    const bool painted = style_.colour && piece.tone != Tone::plain && !safe.empty();
    text_ += painted ? fmt::format("\x1b[{}m{}\x1b[0m", graphic_rendition(piece.tone), safe) : safe;
  }
  while (text_.ends_with(' ')) text_.pop_back();
  text_ += '\n';
}

void Page::hanging(const Piece& body, std::vector<Piece> lead) {
  if (body.text.empty()) return;
  if (style_.outline != nullptr) return style_.outline->blocks.push_back(Outline::Paragraph{std::move(lead), body});
  std::size_t indent = 0;
  for (const Piece& piece : lead) indent += columns_of(piece.text);
  std::istringstream given(body.text);
  for (std::string given_line; std::getline(given, given_line);) {
    for (const std::string& part : wrapped(given_line, style_.width - std::min(style_.width, indent))) {
      lead.emplace_back(part, body.tone);
      line(std::exchange(lead, {padded("", indent)}));
    }
  }
}

}  // namespace dispatchprobe::report
