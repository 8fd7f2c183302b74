#include "workload/files/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "workload/step_checks.hpp"

namespace dispatchprobe::workload {
namespace {

// A number may be bare or quoted, and a quantity is quoted with its unit.
template <typename Parse>
auto parse_field(const toml::node& node, std::string_view key, Parse parse) {
  const auto number = node.is_number() ? node.value<std::int64_t>() : std::nullopt;
  if (node.is_number() && !number)
    refuse(node, fmt::format("'{}' cannot be a bare fraction. Quote it with a unit, as in \"1.5ms\".", key));
  try {
    return parse(number ? std::to_string(*number) : text_of(node, key));
  } catch (const BadInput& error) {
    refuse(node, fmt::format("'{}': {}", key, error.what()));
  }
}

// Editors leave things that TOML forbids but that mean nothing: old Mac line ends, no-break spaces, a DOS end-of-file
// mark, and letters of a Windows code page. Of those, only the µ of µs can be outside a comment or a name.
std::string as_clean_text(std::string_view text) {
  constexpr std::ptrdiff_t most_dots = 1000;  // the parser recurses once for each dot of a key
  if (text.ends_with('\x1A')) text.remove_suffix(1);
  std::string clean;
  std::uint32_t number = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    std::string line(text.substr(start, end - start));
    std::ranges::replace(line, '\t', ' ');
    for (std::size_t at = 0; (at = line.find("\xC2\xA0", at)) != std::string::npos;) line.replace(at, 2, " ");
    for (std::size_t at = 1; (at = line.find("\xB5s", at)) != std::string::npos; ++at) {
      if (line[at - 1] != '\xC2') line[at] = 'u';
    }
    ++number;
    if (std::ranges::count(line, '.') > most_dots)
      throw Flaw{number, fmt::format("a line may hold at most {} dots. Split it.", most_dots)};
    clean += printable(line) + '\n';
    start = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return clean;
}

}  // namespace

toml::table parse_toml(std::string_view text) {
  try {
    return toml::parse(as_clean_text(text));
  } catch (const toml::parse_error& error) {
    throw Flaw{error.source().begin.line, fmt::format("this is not valid TOML. {}.", error.description())};
  }
}

void refuse(const toml::node& node, std::string message) { throw Flaw{node.source().begin.line, std::move(message)}; }

std::string text_of(const toml::node& node, std::string_view key) {
  if (!node.is_string()) refuse(node, fmt::format("'{}' takes text in quotes.", key));
  return std::string(trimmed(node.as_string()->get()));
}

Fields::Fields(const toml::node& table, std::string_view what) : table_(table.as_table()), what_(what) {
  if (table_ == nullptr) refuse(table, fmt::format("{} must be a table, as in {{ key = value }}.", what));
}

void Fields::allow_only(std::span<const std::string_view> keys) const {
  for (const auto& [key, value] : *table_) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    throw Flaw{key.source().begin.line,
               fmt::format("{} has no key '{}'. {}", what_, key.str(), suggestion(key.str(), keys))};
  }
}

const toml::node& Fields::get(std::string_view key) const {
  const toml::node* node = find(key);
  if (node == nullptr) refuse(*table_, fmt::format("{} needs the key '{}'.", what_, key));
  return *node;
}

bool Fields::flag(std::string_view key) const {
  const toml::node* node = find(key);
  if (node != nullptr && !node->is_boolean())
    refuse(*node, fmt::format("'{}' takes true or false, without quotes.", key));
  return node != nullptr && node->as_boolean()->get();
}

Nanos Fields::time(std::string_view key) const {
  return find(key) == nullptr ? 0 : parse_field(get(key), key, parse_duration);
}

std::int64_t Fields::integer(std::string_view key, std::int64_t least, std::int64_t most,
                             std::optional<std::int64_t> fallback) const {
  if (fallback && find(key) == nullptr) return *fallback;
  const toml::node& node = get(key);
  const auto value =
      node.is_number() ? node.value<std::int64_t>() : static_cast<std::int64_t>(parse_field(node, key, parse_count));
  if (!value || *value < least || *value > most)
    refuse(node, fmt::format("'{}' takes a whole number from {} to {}.", key, least, most));
  return *value;
}

std::uint32_t Fields::count(std::string_view key, std::uint64_t most, std::optional<std::int64_t> fallback) const {
  return static_cast<std::uint32_t>(integer(key, 1, static_cast<std::int64_t>(most), fallback));
}

std::uint64_t Fields::size(std::string_view key, std::uint64_t most, std::optional<std::uint64_t> fallback) const {
  if (fallback && find(key) == nullptr) return *fallback;
  const std::uint64_t bytes = parse_field(get(key), key, parse_size);
  if (bytes > most) refuse(get(key), fmt::format("'{}' is past the limit of {}.", key, format_size(most)));
  return bytes;
}

std::vector<const toml::node*> Fields::items(std::string_view key) const {
  const toml::node* node = find(key);
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> all;
  for (const toml::node& item : *node->as_array()) all.push_back(&item);
  return all;
}

std::size_t Fields::position_among(std::string_view key, std::span<const std::string_view> names) const {
  const std::string value = text(key);
  const auto found = std::ranges::find(names, value);
  if (found == names.end())
    refuse(get(key), fmt::format("'{}' cannot be '{}'. {}", key, value, suggestion(value, names)));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace dispatchprobe::workload
