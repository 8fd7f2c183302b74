#include "base/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace dispatchprobe {
namespace {

struct Unit {
  std::string_view name;  // lower case
  double scale;
};

// Keeps sums of many parsed values far from overflow.
constexpr double largest_quantity = 1e18;

std::optional<double> parse_quantity(std::string_view text, std::span<const Unit> units) {
  text = trimmed(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  const std::string suffix = lower_case(trimmed(text.substr(rest - text.data())));
  if (number == 0 && suffix.empty()) return 0;
  const auto unit = std::ranges::find(units, suffix, &Unit::name);
  if (unit == units.end() || number * unit->scale > largest_quantity) return std::nullopt;
  return number * unit->scale;
}

std::string three_digits(double value, std::string_view unit) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f} {}", value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0, unit);
}

}  // namespace

Nanos parse_duration(std::string_view text) {
  static constexpr std::array<Unit, 9> units{{{"ns", 1},
                                              {"us", 1e3},
                                              {"µs", 1e3},
                                              {"μs", 1e3},
                                              {"ms", 1e6},
                                              {"s", 1e9},
                                              {"min", 60e9},
                                              {"h", 3600e9},
                                              {"d", 86400e9}}};
  if (const auto nanos = parse_quantity(text, units)) return std::llround(*nanos);
  throw BadInput(fmt::format("'{}' is not a time. Write a number and a unit, as in 500ns, 5us, 1ms or 2s.", text));
}

std::uint64_t parse_size(std::string_view text) {
  static constexpr std::array<Unit, 13> units{{{"", 1},
                                               {"b", 1},
                                               {"k", 0x1p10},
                                               {"kib", 0x1p10},
                                               {"kb", 1e3},
                                               {"m", 0x1p20},
                                               {"mib", 0x1p20},
                                               {"mb", 1e6},
                                               {"g", 0x1p30},
                                               {"gib", 0x1p30},
                                               {"gb", 1e9},
                                               {"tib", 0x1p40},
                                               {"tb", 1e12}}};
  if (const auto bytes = parse_quantity(text, units)) return static_cast<std::uint64_t>(std::llround(*bytes));
  throw BadInput(fmt::format("'{}' is not a size. Write bytes, or a number and a unit, as in 16KiB or 1.5MiB.", text));
}

std::uint64_t parse_count(std::string_view text) {
  static constexpr std::array<Unit, 1> units{{{"", 1}}};
  const auto count = parse_quantity(text, units);
  if (count && *count == std::floor(*count)) return static_cast<std::uint64_t>(*count);
  throw BadInput(fmt::format("'{}' is not a count. Write a whole number, as in 6.", text));
}

std::string format_duration(Nanos duration) {
  const auto nanos = static_cast<double>(duration);
  if (std::abs(nanos) < 1e3) return fmt::format("{} ns", duration);
  if (std::abs(nanos) < 999.5e3) return three_digits(nanos / 1e3, "µs");
  if (std::abs(nanos) < 999.5e6) return three_digits(nanos / 1e6, "ms");
  return three_digits(nanos / 1e9, "s");
}

std::string format_size(std::uint64_t bytes) {
  static constexpr std::array<std::string_view, 7> units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024; value /= 1024) ++unit;
  return value == std::floor(value) ? fmt::format("{:.0f} {}", value, units.at(unit))
                                    : three_digits(value, units.at(unit));
}

std::string format_count(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string format_speedup(double ratio) {
  return fmt::format("{:.{}f}×", ratio, ratio < 1.995 ? 2 : ratio < 19.95 ? 1 : 0);
}

std::string format_percent(double share) {
  if (share > 0 && share < 0.005) return "<1%";
  if (share >= 0.995 && share < 1) return ">99%";
  return fmt::format("{:.0f}%", 100 * share);
}

std::string format_average(double count) {
  const bool whole = count >= 100 || std::abs(count - std::round(count)) < 0.05;
  return whole ? format_count(std::llround(count)) : fmt::format("{:.1f}", count);
}

std::string format_cuda_version(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

}  // namespace dispatchprobe
