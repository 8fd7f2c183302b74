#pragma once

#include <cstdint>

namespace dispatchprobe {

// A change that a replay can make. analysis/replay/changes.cpp says what each means.
enum class Fix : std::uint8_t {
  only_explained,  // no fix, but the test of the model: time that it cannot account for is left out
  no_tracer,
  one_launch,        // each run of launches costs the host a single call
  graph_boundaries,  // and its kernels follow each other as a graph's nodes do
  pdl,
  defer_sync,
  pool,
  prefetch,
  offload,  // the extra host work of slow steps is done elsewhere
  events,
  graph_update,
  warm_up,
  flush,
  own_gpu,
  copy_queues,  // no copy waits for one that is not ready
  chunk,        // no small copy waits for a large one
  pin,
  gather,
  prefetch_managed,
  non_blocking,
  connections,
  spread,
  no_communication,  // no fix, but what communication costs: its kernels take no time
  overlap_communication,
};

class Fixes {
 public:
  constexpr Fixes() = default;
  constexpr Fixes(Fix fix) : bits_(1U << static_cast<unsigned>(fix)) {}

  constexpr bool has(Fix fix) const { return (bits_ & Fixes(fix).bits_) != 0; }
  constexpr bool shares(Fixes other) const { return (bits_ & other.bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr Fixes operator|(Fixes other) const {
    other.bits_ |= bits_;
    return other;
  }
  auto operator<=>(const Fixes&) const = default;

 private:
  std::uint32_t bits_ = 0;
};

constexpr Fixes operator|(Fix one, Fix other) { return Fixes(one) | other; }

inline constexpr Fixes as_graph = Fix::one_launch | Fix::graph_boundaries;

}  // namespace dispatchprobe
