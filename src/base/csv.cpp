#include "base/csv.hpp"

#include <cmath>
#include <string_view>

#include "base/text.hpp"

namespace dispatchprobe {
namespace {

std::string csv_cell(const std::string& given) {
  std::string text = printable(given);
  if (trimmed(text).find_first_of("=+-@") == 0 && !std::isfinite(number_in<double>(text).value_or(NAN)))
    text.insert(0, 1, '\'');
  // Spreadsheets in some locales split at semicolons.
  return text.find_first_of(",;\"") == std::string::npos ? text : '"' + replaced(text, '"', "\"\"") + '"';
}

}  // namespace

std::string csv_row(const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) row += (&cell == cells.data() ? "" : ",") + csv_cell(cell);
  return row + '\n';
}

}  // namespace dispatchprobe
