#pragma once

#include <cstddef>
#include <cstdint>

#include "base/units.hpp"

// What the importers refuse. docs/formats.md states these, and no profiler's file comes near them.
namespace dispatchprobe::formats::limits {

inline constexpr int nesting = 128;
inline constexpr std::size_t string_bytes = 16 * mebibyte;
inline constexpr std::size_t event_bytes = 64 * mebibyte;  // also any other top-level value, and a run of blanks
inline constexpr std::uint64_t inflated_bytes = 64 * gibibyte;
inline constexpr int compression_layers = 3;
inline constexpr std::size_t archive_entries = 100'000;
inline constexpr std::size_t merged_processes = 4096;  // any more are taken for one of these
inline constexpr std::uint64_t unreadable_events_in_a_row = 100'000;
inline constexpr std::size_t devices = 1024;  // the properties of any more are not read

}  // namespace dispatchprobe::formats::limits
