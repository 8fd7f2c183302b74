#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>

namespace dispatchprobe {

// The mask in a reading of Metric::gpu_clock_reasons.
inline std::uint64_t clock_reasons_in(double value) {
  return value >= 0 && value < 1e15 ? static_cast<std::uint64_t>(value) : 0;
}

// "its power cap and heat". Empty where the clocks are low only because the GPU is idle, or was set so.
inline std::string describe_clock_reasons(double value) {
  constexpr auto reasons = std::to_array<std::pair<std::uint64_t, const char*>>(
      {{0x4, "its power cap"}, {0x8, "a hardware slowdown"}, {0x20 | 0x40, "heat"}, {0x80, "the power brake"}});
  std::string text;
  for (const auto& [bits, words] : reasons) {
    if ((clock_reasons_in(value) & bits) != 0) text.append(text.empty() ? "" : " and ").append(words);
  }
  return text;
}

}  // namespace dispatchprobe
