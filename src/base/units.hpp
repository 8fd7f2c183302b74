#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

namespace dispatchprobe {

using Nanos = std::int64_t;

inline constexpr Nanos microsecond = 1'000;
inline constexpr Nanos millisecond = 1'000'000;
inline constexpr Nanos second = 1'000'000'000;

inline constexpr std::uint64_t kibibyte = 1024;
inline constexpr std::uint64_t mebibyte = 1024 * kibibyte;
inline constexpr std::uint64_t gibibyte = 1024 * mebibyte;

// These throw BadInput. A duration needs its unit (ns, us, ms, s, min, h, d), unless it is 0. A bare size is bytes.
Nanos parse_duration(std::string_view text);
std::uint64_t parse_size(std::string_view text);
std::uint64_t parse_count(std::string_view text);

std::string format_duration(Nanos duration);    // 4.21 ms
std::string format_size(std::uint64_t bytes);   // 16 KiB
std::string format_count(std::uint64_t count);  // 1,024
std::string format_average(double count);       // 1,024 or 2.5
std::string format_speedup(double ratio);       // 4.7×, 1.04×, 27×
std::string format_percent(double share);       // 37%, <1%, >99%
std::string format_cuda_version(int version);   // 13.0

inline double share_of(Nanos part, Nanos whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

inline Nanos scaled(Nanos time, double factor) { return std::llround(static_cast<double>(time) * factor); }

}  // namespace dispatchprobe
