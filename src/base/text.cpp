#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/units.hpp"

namespace dispatchprobe {
namespace {

struct CodePoint {
  char32_t value = 0;
  std::size_t length = 0;  // 0: not UTF-8
};

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return {};
  char32_t value = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80) return {};
    value = value << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const bool overlong = (length == 3 && value < 0x800) || (length == 4 && value < 0x10000);
  if (overlong || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) return {};
  return {value, length};
}

bool steers_terminal(char32_t value) {
  return value < 0x20 || (value >= 0x7F && value <= 0x9F) || (value >= 0x2028 && value <= 0x202E) ||
         (value >= 0x2066 && value <= 0x2069);
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : lower_case(from)) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const bool same = letter == to[column - 1];
      const std::size_t best = std::min({row[column] + 1, row[column - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[column], best);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::vector<std::string_view> split_list(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

std::string printable(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const CodePoint next = first_code_point(text);
    safe += next.length == 0 || steers_terminal(next.value) ? "\xEF\xBF\xBD" : text.substr(0, next.length);
    text.remove_prefix(std::max<std::size_t>(next.length, 1));
  }
  return safe;
}

std::string replaced(std::string_view text, char letter, std::string_view by) {
  std::string result;
  for (const char& each : text) result += each == letter ? by : std::string_view(&each, 1);
  return result;
}

std::string with_backslashes(std::string_view text, std::string_view before) {
  std::string escaped;
  for (const char letter : text) {
    if (before.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string double_quoted(std::string_view text) { return '"' + with_backslashes(printable(text), "\"\\") + '"'; }

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", format_count(count), noun)
                        : fmt::format("{} {}", format_count(count), plural);
}

std::string uuid_text(std::span<const char, 16> bytes) {
  std::string text;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    if (index == 4 || index == 6 || index == 8 || index == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<std::uint8_t>(bytes[index]));
  }
  return text;
}

std::string suggestion(std::string_view unknown, std::span<const std::string_view> known) {
  constexpr std::size_t most_suggestions = 3;
  std::vector<std::pair<std::size_t, std::string_view>> ranked;
  for (const std::string_view name : known) {
    const std::size_t distance = std::ranges::is_permutation(unknown, name) ? 1 : edit_distance(unknown, name);
    const bool is_part = unknown.size() >= 3 && name.find(unknown) != std::string_view::npos;
    if (is_part || distance <= std::max<std::size_t>(2, name.size() / 3)) ranked.emplace_back(distance, name);
  }
  if (known.empty()) return "There is none to choose from.";
  if (ranked.empty()) return fmt::format("Choose from: {}.", fmt::join(known, ", "));
  std::ranges::sort(ranked);
  const std::size_t least = ranked.front().first;
  std::erase_if(ranked, [&](const auto& entry) { return entry.first > least + least / 2; });
  ranked.resize(std::min(ranked.size(), most_suggestions));
  std::vector<std::string_view> nearest;
  nearest.reserve(ranked.size());
  for (const auto& [distance, name] : ranked) nearest.push_back(name);
  return fmt::format("Did you mean '{}'?", fmt::join(nearest, "' or '"));
}

std::string describe_process(std::int64_t id, std::string_view name) {
  return name.empty() ? std::to_string(id) : fmt::format("{} ({})", id, printable(name));
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string whole;
  for (const std::string& part : parts) {
    if (!whole.empty() && !part.empty()) whole += separator;
    whole += part;
  }
  return whole;
}

std::string capitalized(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

}  // namespace dispatchprobe
