#include "record/buffer_pool.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace dispatchprobe::record {
namespace {

constexpr std::size_t most_spares = 12;

}  // namespace

std::size_t next_buffer_size(std::size_t last_size, Nanos since_last_request) {
  std::size_t size = last_size;
  if (since_last_request < 25 * millisecond) {
    size *= 4;
  } else if (since_last_request < 100 * millisecond) {
    size *= 2;
  }
  for (Nanos fill_time = since_last_request; fill_time > 400 * millisecond; fill_time /= 2) size /= 2;
  return std::clamp(size, smallest_buffer, largest_buffer);
}

// Buffers are given back inside CUPTI's callbacks, which must not throw.
BufferPool::BufferPool() { spare_.reserve(most_spares); }

BufferPool::~BufferPool() {
  for (const Buffer buffer : spare_) std::free(buffer.data());
}

BufferPool::Buffer BufferPool::take(std::size_t size) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto spare = std::ranges::find(spare_, size, &Buffer::size); spare != spare_.end()) {
      const Buffer buffer = *spare;
      spare_.erase(spare);
      return buffer;
    }
  }
  auto* fresh = static_cast<std::uint8_t*>(std::calloc(size, 1));
  return {fresh, fresh != nullptr ? size : 0};
}

void BufferPool::stock_up() {
  std::array<Buffer, 4> stock;
  for (Buffer& buffer : stock) buffer = take(largest_buffer);
  for (const Buffer buffer : stock) give_back(buffer);
}

void BufferPool::give_back(Buffer buffer) {
  std::ranges::fill(buffer, 0);
  const std::lock_guard lock(mutex_);
  if (spare_.size() == most_spares) {
    std::free(spare_.front().data());
    spare_.erase(spare_.begin());
  }
  spare_.push_back(buffer);
}

}  // namespace dispatchprobe::record
