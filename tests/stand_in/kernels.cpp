#include "stand_in/kernels.hpp"

#include <atomic>
#include <cstring>
#include <thread>

#include "gpu/kernels/arguments.hpp"
#include "gpu/kernels/stamp.hpp"
#include "model/checksum.hpp"
#include "platform/clock.hpp"
#include "stand_in/system.hpp"

namespace dispatchprobe::stand_in {
namespace {

template <typename Value>
Value* object_at(std::uint64_t address) {
  return reinterpret_cast<Value*>(address);
}

void run_work(const device::Work& work) {
  if (work.guard != 0 && (*object_at<std::uint32_t>(work.guard) & work.guard_mask) == 0) return;
  if (work.journal != 0) {
    std::vector<Bytes> reads;
    std::vector<Bytes> writes;
    for (const device::Span& span : std::span(object_at<device::Span>(work.spans), work.reads + work.writes)) {
      (reads.size() < work.reads ? reads : writes).emplace_back(object_at<std::byte>(span.address), span.bytes);
    }
    std::atomic_ref(*object_at<std::uint64_t>(work.journal)) += perform_work(work.seed, reads, writes);
  }
  if (work.counter != 0 && *object_at<std::uint32_t>(work.counter) > 0) --*object_at<std::uint32_t>(work.counter);
}

void run_chain(const device::Chain& chain) {
  for (const device::Link& link : std::span(object_at<device::Link>(chain.links), chain.count)) {
    for (std::uint32_t time = 0; time < link.times; ++time) run_work(link.work);
  }
}

void run_moves(const device::Pieces& all) {
  for (const device::Piece& piece : std::span(object_at<device::Piece>(all.pieces), all.count)) {
    std::memcpy(object_at<void>(piece.to), object_at<void>(piece.from), piece.bytes);
  }
}

void run_stamped_wait(const device::StampedWait& wait) {
  if (wait.stamp == 0) return;
  const auto start = static_cast<std::uint64_t>(platform::steady_time());
  std::this_thread::sleep_for(std::chrono::nanoseconds(wait.duration_ns / 100));  // tests should not wait
  const auto end = static_cast<std::uint64_t>(platform::steady_time());
  *object_at<device::Stamp>(wait.stamp) = {start, end,
                                           variable("STAND_IN_FAULT") == "time-sliced" ? (end - start) / 2 : 0};
}

template <typename Argument>
Task bound(void (*kernel)(const Argument&), const void* argument) {
  return [kernel, value = *static_cast<const Argument*>(argument)] { kernel(value); };
}

}  // namespace

Task kernel_task(std::string_view name, const void* argument) {
  if (name == "timed_work") return bound(run_work, argument);
  if (name == "fused_work" || name == "persistent_work") return bound(run_chain, argument);
  if (name == "move_pieces") return bound(run_moves, argument);
  if (name == "stamped_wait") return bound(run_stamped_wait, argument);
  return {};
}

}  // namespace dispatchprobe::stand_in
