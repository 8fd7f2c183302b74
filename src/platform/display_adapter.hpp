#pragma once

#include <array>
#include <cstdint>
#include <optional>

// The little that is used of Windows' d3dkmthk.h, which MinGW lacks.
namespace dispatchprobe::platform {

struct AdapterOpening {
  std::array<char, 8> luid{};
  std::uint32_t adapter = 0;
};

struct AdapterQuery {
  std::uint32_t adapter = 0;
  std::int32_t kind = 0;
  void* answer = nullptr;
  std::uint32_t answer_bytes = 0;
};

// Each returns 0 for success.
struct AdapterCalls {
  std::int32_t (*open)(AdapterOpening*) = nullptr;        // D3DKMTOpenAdapterFromLuid
  std::int32_t (*query)(const AdapterQuery*) = nullptr;   // D3DKMTQueryAdapterInfo
  std::int32_t (*close)(const std::uint32_t*) = nullptr;  // D3DKMTCloseAdapter
};

// The registry's HwSchMode says only what was asked for.
inline std::optional<bool> schedules_in_hardware(const AdapterCalls& calls, const std::array<char, 8>& luid) {
  constexpr std::int32_t wddm_2_7_capabilities = 70;
  constexpr std::uint32_t enabled_bit = 2;  // the one below says that it is supported
  AdapterOpening opening{luid};
  if (calls.open == nullptr || calls.query == nullptr || calls.close == nullptr || calls.open(&opening) != 0)
    return std::nullopt;
  std::uint32_t capabilities = 0;
  const AdapterQuery query{opening.adapter, wddm_2_7_capabilities, &capabilities, sizeof capabilities};
  const bool answered = calls.query(&query) == 0;
  calls.close(&opening.adapter);
  return answered ? std::optional((capabilities & enabled_bit) != 0) : std::nullopt;
}

}  // namespace dispatchprobe::platform
