#include "record/python/source_files.hpp"

#include <filesystem>
#include <fstream>

#include "base/text.hpp"
#include "base/units.hpp"

namespace dispatchprobe::record::python {
namespace {

// Only a regular file has a size. Opening a pipe could wait for ever, or take the program's input.
std::string read_source(const std::string& file) {
  constexpr std::uintmax_t largest = 4 * mebibyte;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error || size > largest) return {};
  std::string text(size, '\0');
  std::ifstream in(file, std::ios::binary);
  in.read(text.data(), std::ssize(text));
  text.resize(static_cast<std::size_t>(in.gcount()));
  return text;
}

bool is_in_dotted_name(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return byte >= 0x80 || letter == '_' || letter == '.' || (letter >= '0' && letter <= '9') ||
         ((byte | 32) >= 'a' && (byte | 32) <= 'z');
}

}  // namespace

std::string_view SourceFiles::line(const std::string& file, int number) {
  constexpr std::size_t most_kept_bytes = 16 * mebibyte;
  if (number <= 0 || file.starts_with('<')) return {};
  if (kept_bytes_ > most_kept_bytes) *this = {};
  const auto [entry, is_new] = texts_.try_emplace(file);
  if (is_new) kept_bytes_ += (entry->second = read_source(file)).size();
  std::string_view rest = entry->second;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  while (--number > 0) {
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos) return {};
    rest.remove_prefix(end + 1);
  }
  return rest.substr(0, rest.find_first_of("\r\n"));
}

std::string source_to_store(std::string_view line) {
  constexpr std::size_t longest = 160;
  std::string text = replaced(trimmed(line), '\t', " ");
  if (text.size() <= longest) return text;
  std::size_t end = longest;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

// The name is the one before the last bracket at the top level, as "item" is in "(a + b).item()".
std::string_view name_called_at(std::string_view line, const Position& position) {
  const auto start = static_cast<std::size_t>(position.column);
  const std::size_t end = position.spans_lines ? line.size() : static_cast<std::size_t>(position.end_column);
  if (start >= end || end > line.size()) return {};
  const std::string_view expression = line.substr(start, end - start);
  std::string_view name;
  std::size_t name_start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < expression.size(); ++at) {
    const char letter = expression[at];
    if (letter == '(' || letter == '[') {
      if (depth++ == 0) name = letter == '(' ? expression.substr(name_start, at - name_start) : "";
    } else if (letter == ')' || letter == ']') {
      --depth;
      name_start = at + 1;
    } else if (depth == 0 && !is_in_dotted_name(letter)) {
      return {};
    }
  }
  if (position.spans_lines ? depth == 0 : !expression.ends_with(')')) return {};
  return name.substr(name.starts_with('.') ? 1 : 0);
}

}  // namespace dispatchprobe::record::python
