#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "base/units.hpp"

namespace dispatchprobe::record {

inline constexpr std::size_t smallest_buffer = 8 * kibibyte;
inline constexpr std::size_t largest_buffer = mebibyte;

// CUPTI gives no GPU times for the records behind an unfinished kernel in one buffer. So the size follows the
// program's pace: a buffer fills in a fraction of a second, and a long kernel holds back little more.
std::size_t next_buffer_size(std::size_t last_size, Nanos since_last_request);

// Buffers are reused, because fresh pages would fault on the program's own threads. They are kept zeroed, so that
// no old record is found in one that has just been lent.
class BufferPool {
 public:
  using Buffer = std::span<std::uint8_t>;

  BufferPool();
  ~BufferPool();
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;

  Buffer take(std::size_t size);  // empty when memory has run out
  void give_back(Buffer buffer);

  // Has the pages of the first large buffers fault on the calling thread.
  void stock_up();

 private:
  std::mutex mutex_;
  std::vector<Buffer> spare_;
};

}  // namespace dispatchprobe::record
