#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dispatchprobe {

std::string_view trimmed(std::string_view text);

std::string lower_case(std::string_view text);  // of ASCII letters, whatever the locale

// The trimmed parts between separators. Empty ones are kept, so that the caller can refuse them.
std::vector<std::string_view> split_list(std::string_view text, char separator = ',');

// Empty parts are left out.
std::string joined(const std::vector<std::string>& parts, std::string_view separator);

std::string capitalized(std::string text);

// Valid UTF-8 that cannot steer a terminal: control codes, bidirectional overrides and stray bytes become U+FFFD.
std::string printable(std::string_view text);

std::string replaced(std::string_view text, char letter, std::string_view by);
std::string with_backslashes(std::string_view text, std::string_view before);  // before each of these letters
std::string double_quoted(std::string_view text);  // made printable, and escaped as JSON, TOML and Prometheus agree

// None unless the whole text is one number.
template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// "1 stream", "1,024 copies". The plural defaults to the noun with an s.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

std::string uuid_text(std::span<const char, 16> bytes);  // in groups of 8, 4, 4, 4 and 12 digits

// A sentence for an error: "Did you mean 'graph'?" where known names are near, and else the list of them.
std::string suggestion(std::string_view unknown, std::span<const std::string_view> known);

std::string describe_process(std::int64_t id, std::string_view name);  // 412 (python)

}  // namespace dispatchprobe
