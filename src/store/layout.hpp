#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/units.hpp"

// The numbers of docs/file-format.md. Files outlive releases: add to these, and change none.
namespace dispatchprobe::store {

inline constexpr std::string_view signature =
    "\x89"
    "DPROBE\n";
inline constexpr int major_version = 1;  // rises only when an older reader would misread
inline constexpr int minor_version = 2;
inline constexpr std::size_t header_size = signature.size() + 4;

enum class ChunkKind : std::uint8_t { records = 1 };

enum class RecordType : std::uint8_t {
  part_start = 1,
  part_end = 2,
  file_end = 3,
  name = 4,
  process = 5,
  stream = 6,
  operation = 7,
  call = 8,
  call_detail = 9,
  range = 10,
  overhead = 11,
  machine = 12,
  gpu = 13,
  provenance = 14,
  trial = 15,
  warning = 16,
  skipped = 17,
  stack = 18,
  host_sample = 19,
  reading = 20,
  pending = 21,
  settled = 22,
  progress = 23,
  part_resumed = 24,
  loss = 25,
  sleep = 26,
  counters = 27,
  allocation = 28,
};
inline constexpr std::size_t record_type_limit = 29;

inline constexpr std::size_t largest_chunk = 16 * mebibyte;  // stored, and inflated
inline constexpr std::size_t longest_text = 64 * kibibyte;
inline constexpr std::size_t longest_list = 1024;

// Real times are noisy, so recordings inflate about tenfold. These stop a small file from filling memory.
inline constexpr std::uint64_t free_inflation = 32 * mebibyte;
inline constexpr std::uint64_t most_inflation_ratio = 100;

}  // namespace dispatchprobe::store
