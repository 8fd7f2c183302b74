#include "gpu/tables.hpp"

#include <algorithm>

#include "platform/clock.hpp"

namespace dispatchprobe::gpu {

Allocation Tables::place_bytes(std::span<const std::byte> bytes) {
  if (bytes.empty()) return {};
  constexpr std::uint64_t alignment = 16;
  const std::uint64_t taken = (bytes.size() + alignment - 1) / alignment * alignment;
  if (taken > room_) {
    room_ = std::max<std::uint64_t>(taken, 64 * kibibyte);
    next_ = context_.allocate(memory_, room_, owner_);
  }
  const Allocation placed = next_;
  if (memory_ == Memory::device) {
    const Nanos start = platform::steady_time();
    context_.driver().cuMemcpyHtoD(placed.for_copies, bytes.data(), bytes.size());
    upload_ns_ += platform::steady_time() - start;
  } else {
    std::ranges::copy(bytes, placed.on_host());
  }
  next_.for_kernels += taken;
  next_.for_copies += taken;
  room_ -= taken;
  return placed;
}

}  // namespace dispatchprobe::gpu
