#include "stand_in/queues.hpp"

#include <algorithm>

#include "stand_in/system.hpp"

namespace dispatchprobe::stand_in {

Queues* Queues::chosen() {
  static Queues queues;
  static const bool wanted = !variable("STAND_IN_QUEUES").empty();
  return wanted ? &queues : nullptr;
}

std::uint64_t Queues::schedule(const void* stream, std::uint64_t* queue_free_at, std::uint64_t duration_ns) {
  const std::uint64_t start = std::max({now_, stream_free_at_[stream], queue_free_at != nullptr ? *queue_free_at : 0});
  stream_free_at_[stream] = start + duration_ns;
  if (queue_free_at != nullptr) *queue_free_at = start + duration_ns;
  return start;
}

void Queues::launch(const void* stream, const device::StampedWait& wait) {
  if (wait.stamp == 0) return;
  const std::uint64_t duration_ns = wait.duration_ns + 1'000;
  const bool shares_queue = variable("STAND_IN_QUEUES") == "one-for-all";
  const std::uint64_t start = schedule(stream, shares_queue ? &uploads_free_at_ : nullptr, duration_ns);
  unfinished_.push_back({reinterpret_cast<device::Stamp*>(wait.stamp), start, start + duration_ns});
  if (variable("STAND_IN_BATCHES").empty()) flush();
}

void Queues::copy(const void* stream, bool uploads) {
  const bool has_own_queue = !uploads && variable("STAND_IN_QUEUES") == "each-way";
  schedule(stream, has_own_queue ? &downloads_free_at_ : &uploads_free_at_, 10'000);
}

void Queues::flush() {
  for (const Launched& kernel : unfinished_) kernel.stamp->start_ns = kernel.start_ns;
}

void Queues::finish() {
  flush();
  for (const Launched& kernel : unfinished_) kernel.stamp->end_ns = kernel.end_ns;
  unfinished_.clear();
  for (const auto& [stream, free_at] : stream_free_at_) now_ = std::max(now_, free_at);
}

}  // namespace dispatchprobe::stand_in
