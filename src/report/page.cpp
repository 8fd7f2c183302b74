#include "report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/enum_names.hpp"
#include "base/text.hpp"
#include "platform/terminal.hpp"

namespace dispatchprobe::report {
namespace {

constexpr std::size_t narrowest_page = 30;
constexpr std::size_t widest_page = 120;  // longer lines of prose are hard to follow

bool starts_code_point(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

std::size_t bytes_in(std::string_view text, std::size_t columns) {
  std::size_t end = 0;
  for (std::size_t seen = 0; end < text.size(); ++end) {
    if (starts_code_point(text[end]) && ++seen > columns) break;
  }
  return end;
}

std::string_view graphic_rendition(Tone tone) {
  return spelt("0", "1", "2", "32", "33", "1;31", "36").at(static_cast<std::size_t>(tone));
}

// The symbols of drawings keep to one column. Any other letter becomes a question mark.
std::string in_ascii(std::string_view text) {
  static const std::map<std::string_view, std::string_view> spellings{
      {"×", "x"}, {"µ", "u"}, {"μ", "u"}, {"·", "-"}, {"–", "-"}, {"→", "->"}, {"…", "..."}, {"›", ">"}, {"▸", ">"},
      {"▪", "o"}, {"▁", "_"}, {"▂", "."}, {"▃", ":"}, {"▄", "="}, {"▅", "+"},  {"▆", "*"},   {"▇", "%"}, {"█", "#"}};
  std::string ascii;
  while (!text.empty()) {
    const std::string_view letter = text.substr(0, bytes_in(text, 1));
    const auto known = spellings.find(letter);
    ascii += letter.size() == 1 ? letter : known == spellings.end() ? "?" : known->second;
    text.remove_prefix(letter.size());
  }
  return ascii;
}

// A figure and its unit are one word, so that no line parts them.
std::vector<std::string> words_of(const std::string& text) {
  static constexpr auto units = spelt("ns", "µs", "us", "ms", "s", "B", "KiB", "MiB", "GiB", "MB/s", "GB/s");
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
  std::vector<std::string> lines;
  for (const std::string& word : words_of(text)) {
    if (!lines.empty() && columns_of(lines.back()) + 1 + columns_of(word) <= columns) {
      lines.back() += ' ' + word;
      continue;
    }
    for (std::string_view rest = word; !rest.empty(); rest.remove_prefix(lines.back().size()))
      lines.emplace_back(rest.substr(0, bytes_in(rest, columns)));
  }
  return lines;
}

}  // namespace

Style style_for(std::FILE* stream) {
  Style style{.colour = platform::wants_colour(stream), .ascii = !platform::shows_utf8()};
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
  return std::string(text.substr(0, bytes_in(text, std::max<std::size_t>(columns, 1) - 1))) + "…";
}

std::string Page::spelling_of(std::string_view text, std::size_t columns) const {
  if (!style_.ascii) return shortened(printable(text), columns);
  const std::string ascii = in_ascii(printable(text));
  return ascii.size() <= columns ? ascii : ascii.substr(0, std::max<std::size_t>(columns, 3) - 3) + "...";
}

void Page::line(const std::vector<Piece>& pieces) {
  if (std::exchange(gap_wanted_, false)) text_ += '\n';
  for (const Piece& piece : pieces) {
    const std::string safe = spelling_of(piece.text);
    const bool painted = style_.colour && piece.tone != Tone::plain && !safe.empty();
    text_ += painted ? fmt::format("\x1b[{}m{}\x1b[0m", graphic_rendition(piece.tone), safe) : safe;
  }
  while (text_.ends_with(' ')) text_.pop_back();
  text_ += '\n';
}

void Page::hanging(const Piece& body, std::vector<Piece> lead) {
  constexpr std::size_t least_room = 24;
  const std::string text = spelling_of(body.text);
  std::size_t indent = 0;
  for (const Piece& piece : lead) indent += columns_of(spelling_of(piece.text));
  if (2 * indent > style_.width && indent + std::min(columns_of(text), least_room) > style_.width) {
    if (std::ranges::any_of(lead, [](const Piece& piece) { return !trimmed(piece.text).empty(); })) line(lead);
    indent = 4;
    lead = {padded("", indent)};
  }
  for (const std::string& part : wrapped(text, std::max(style_.width, indent + 1) - indent)) {
    lead.emplace_back(part, body.tone);
    line(std::exchange(lead, {padded("", indent)}));
  }
}

}  // namespace dispatchprobe::report
