#include "base/csv.hpp"

#include <charconv>
#include <cmath>
#include <string_view>

#include "base/text.hpp"

namespace dispatchprobe {
namespace {

bool is_number(std::string_view text) {
  double value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && rest == text.data() + text.size() && std::isfinite(value);
}

std::string csv_cell(const std::string& given) {
  std::string text = printable(given);
  if (trimmed(text).find_first_of("=+-@") == 0 && !is_number(text)) text.insert(0, 1, '\'');
  // Spreadsheets in some locales split at semicolons.
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string csv_row(const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) row += (&cell == cells.data() ? "" : ",") + csv_cell(cell);
  return row + '\n';
}

}  // namespace dispatchprobe
