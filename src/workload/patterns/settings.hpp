#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "base/units.hpp"

namespace dispatchprobe::workload {

enum class ValueKind { count, size, time, choice, flag };

// An option of `run` that shapes a pattern.
struct PatternOption {
  std::string_view name;
  ValueKind kind;
  std::string_view help;
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  std::vector<std::string_view> choices;

  bool is_numeric() const { return kind != ValueKind::choice && kind != ValueKind::flag; }
};

std::span<const PatternOption> all_pattern_options();

// A numeric option's value: a count, bytes or nanoseconds. Throws BadInput, with the limit, if it is impossible.
std::uint64_t parse_value(const PatternOption& option, std::string_view text);
std::string format_value(const PatternOption& option, std::uint64_t value);

// Option values as text, by name. A flag that is set has the value "on".
using OptionValues = std::map<std::string, std::string, std::less<>>;

// A pattern's options, with its defaults filled in. An empty value means "not set".
class Settings {
 public:
  explicit Settings(OptionValues values);  // throws BadInput for an impossible value

  bool has(std::string_view name) const;
  std::uint64_t number(std::string_view name) const;
  std::uint32_t count(std::string_view name) const { return static_cast<std::uint32_t>(number(name)); }
  Nanos time(std::string_view name) const { return static_cast<Nanos>(number(name)); }
  const std::string& text(std::string_view name) const;

  template <typename Enum>
  Enum choice(std::string_view name) const {
    return enum_named<Enum>(text(name)).value();
  }

 private:
  OptionValues values_;
};

}  // namespace dispatchprobe::workload
