#include "cupti_buffers.hpp"

#include <atomic>
#include <cstring>
#include <limits>

namespace dispatchprobe::test {
namespace {

constexpr std::uint32_t unfinished = 0x80000000;

void set_kind(void* record, std::uint32_t kind) {
  std::atomic_ref(*static_cast<std::uint32_t*>(record)).store(kind, std::memory_order_release);
}

}  // namespace

std::size_t size_of_record(std::uint32_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return sizeof(CUpti_ActivityKernel9);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return sizeof(CUpti_ActivityMemcpy6);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return sizeof(CUpti_ActivityMemcpyPtoP4);
    case CUPTI_ACTIVITY_KIND_MEMSET: return sizeof(CUpti_ActivityMemset4);
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER: return sizeof(CUpti_ActivityAPI);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: return sizeof(CUpti_ActivitySynchronization2);
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT: return sizeof(CUpti_ActivityCudaEvent2);
    case CUPTI_ACTIVITY_KIND_STREAM: return sizeof(CUpti_ActivityStream);
    case CUPTI_ACTIVITY_KIND_CONTEXT: return sizeof(CUpti_ActivityContext3);
    case CUPTI_ACTIVITY_KIND_DEVICE: return sizeof(CUpti_ActivityDevice5);
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return sizeof(CUpti_ActivityOverhead3);
    case CUPTI_ACTIVITY_KIND_MEMORY2: return sizeof(CUpti_ActivityMemory4);
    default: return 0;
  }
}

void CuptiBuffers::add(const void* record, std::uint64_t now) {
  const auto kind = static_cast<std::uint32_t>(static_cast<const CUpti_Activity*>(record)->kind);
  const std::size_t size = size_of_record(kind);
  if (buffers_.empty() || buffers_.back().filled + size > buffers_.back().capacity) {
    flush(now, false);
    Buffer& fresh = buffers_.emplace_back();
    std::size_t most_records = 0;
    request(&fresh.bytes, &fresh.capacity, &most_records);
  }
  Buffer& buffer = buffers_.back();
  std::uint8_t* place = buffer.bytes + buffer.filled;
  buffer.filled += size;
  std::memcpy(place + sizeof kind, static_cast<const std::uint8_t*>(record) + sizeof kind, size - sizeof kind);
  if (kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) return set_kind(place, kind);
  auto* kernel = reinterpret_cast<CUpti_ActivityKernel9*>(place);
  buffer.running.push_back({kernel, kernel->start, kernel->end});
  kernel->start = kernel->end = 0;
  set_kind(place, kind | unfinished);
}

void CuptiBuffers::flush(std::uint64_t now, bool forced) {
  buffers_.remove_if([&](Buffer& buffer) {
    for (; !buffer.running.empty(); buffer.running.pop_front()) {
      const Running& kernel = buffer.running.front();
      if (kernel.end > now && !forced) return false;
      if (kernel.end <= now) {
        kernel.record->start = kernel.start;
        kernel.record->end = kernel.end;
      }
      set_kind(kernel.record, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    }
    complete(nullptr, 0, buffer.bytes, buffer.capacity, buffer.filled);
    return true;
  });
}

void CuptiBuffers::lose_times() {
  for (Buffer& buffer : buffers_) {
    for (Running& kernel : buffer.running) kernel.end = std::numeric_limits<std::uint64_t>::max();
  }
}

}  // namespace dispatchprobe::test
