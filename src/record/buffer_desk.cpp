#include "record/buffer_desk.hpp"

#include <utility>

#include "platform/clock.hpp"

namespace dispatchprobe::record {
namespace {

// Each thread fills buffers of its own.
std::size_t paced_buffer_size() {
  thread_local std::size_t size = smallest_buffer;
  thread_local Nanos last_request = 0;
  const Nanos now = platform::steady_time();
  return size = next_buffer_size(size, now - std::exchange(last_request, now));
}

}  // namespace

BufferDesk& BufferDesk::get() {
  static auto* const desk = new BufferDesk;
  return *desk;
}

void BufferDesk::serve(Receiver receiver, bool paced) {
  const std::lock_guard lock(mutex_);
  receiver_ = std::move(receiver);
  paced_ = paced;
}

std::vector<std::shared_ptr<LentBuffer>> BufferDesk::lent() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<LentBuffer>> buffers;
  buffers.reserve(lent_.size());
  for (const auto& [address, buffer] : lent_) buffers.push_back(buffer);
  return buffers;
}

void BufferDesk::lend(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) noexcept try {
  *buffer = nullptr;
  *size = *most_records = 0;
  BufferDesk& desk = get();
  const std::lock_guard lock(desk.mutex_);
  const auto fresh = std::make_shared<LentBuffer>(desk.pool_, desk.paced_ ? paced_buffer_size() : largest_buffer);
  desk.lent_.emplace(fresh->bytes().data(), fresh);
  *buffer = fresh->bytes().data();
  *size = fresh->bytes().size();
} catch (...) {
  return;  // memory has run out, and CUPTI counts what it then drops
}

void BufferDesk::take_back(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                           std::size_t filled) noexcept {
  BufferDesk& desk = get();
  const std::lock_guard lock(desk.mutex_);
  const auto entry = desk.lent_.extract(buffer);  // absent if it was lent by a profiler that came before us
  if (entry && desk.receiver_) desk.receiver_({entry.mapped(), filled, context, stream});
}

}  // namespace dispatchprobe::record
