#include "formats/kineto/numbers.hpp"

#include <algorithm>
#include <limits>

#include "base/text.hpp"

namespace dispatchprobe::formats {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view unquoted(std::string_view token) {
  while (!token.empty() && (token.back() <= ' ' || token.back() == '"')) token.remove_suffix(1);
  if (token.starts_with('"')) token.remove_prefix(1);
  return token;
}

bool take_prefix(std::string_view& text, char prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::optional<std::int64_t> scaled_number(std::string_view token, int decimals) {
  std::string_view rest = unquoted(token);
  const bool negative = take_prefix(rest, '-');
  const std::string_view whole = take_digits(rest);
  const std::string_view fraction = take_prefix(rest, '.') ? take_digits(rest) : std::string_view();
  std::optional<std::int16_t> exponent = 0;
  if (!rest.empty()) {
    if (!take_prefix(rest, 'e') && !take_prefix(rest, 'E')) return std::nullopt;
    take_prefix(rest, '+');
    exponent = number_in<std::int16_t>(rest);
  }
  if (whole.empty() || !exponent) return std::nullopt;

  const auto digit = [&](std::int64_t place) {
    const auto at = static_cast<std::size_t>(place);
    if (place < 0 || at >= whole.size() + fraction.size()) return 0;
    return (at < whole.size() ? whole[at] : fraction[at - whole.size()]) - '0';
  };
  const std::int64_t places = std::ssize(whole) + *exponent + decimals;
  std::int64_t value = 0;
  for (std::int64_t place = 0; place < places; ++place) {
    if (value >= std::numeric_limits<std::int64_t>::max() / 10) return std::nullopt;
    if (value == 0 && place > std::ssize(token)) break;
    value = value * 10 + digit(place);
  }
  if (digit(places) >= 5) ++value;
  return negative ? -value : value;
}

[[gnu::flatten]] std::optional<std::uint64_t> id_number(std::string_view token) {
  std::string_view text = unquoted(token);
  if (const auto plain = number_in<std::uint64_t>(text)) return plain;
  text = text.substr(text.rfind(' ') + 1);
  if (const auto labelled = number_in<std::uint64_t>(text)) return labelled;
  const std::optional<std::int64_t> number = scaled_number(text, 0);
  return number ? std::optional(static_cast<std::uint64_t>(*number)) : std::nullopt;
}

}  // namespace dispatchprobe::formats
