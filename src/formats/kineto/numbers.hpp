#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Kineto writes some numbers as strings, so these take a JSON token with or without quotes.
namespace dispatchprobe::formats {

// The number times 10^decimals, rounded; empty if that is no int64. It never passes through a double, which at
// today's epoch holds microseconds to a quarter.
std::optional<std::int64_t> scaled_number(std::string_view token, int decimals);

// An id, of all 64 bits. A label such as "stream 7" gives its number.
std::optional<std::uint64_t> id_number(std::string_view token);

}  // namespace dispatchprobe::formats
