#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/records.hpp"

namespace dispatchprobe::platform {

inline constexpr std::size_t deepest_stack = 128;

// This thread's return addresses, innermost first.
std::vector<std::uintptr_t> return_addresses();

// The module and address of the call before each, which stay valid after this process has gone.
std::vector<FrameRecord> locate_calls(std::span<const std::uintptr_t> addresses);

}  // namespace dispatchprobe::platform
