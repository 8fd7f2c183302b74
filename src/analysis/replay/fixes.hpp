#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace dispatchprobe::analysis {

// A change that a replay can make.
enum class Fix : std::uint8_t {
  only_explained,  // no fix, but the test of the model: time that it cannot account for is left out
  no_tracer,
  one_launch,        // each run of launches costs the host a single call
  graph_boundaries,  // and its kernels follow each other as a graph's nodes do
  pdl,
  defer_sync,
  pool,
  prefetch,
  events,
  graph_update,
  warm_up,
  flush,
  own_gpu,
  copy_queues,  // no copy waits for one that is not ready
  chunk,        // no small copy waits for a large one
  pin,
  coalesce,
  prefetch_managed,
  non_blocking,
  connections,
  spread,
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

// Nothing for a strategy that adds work or changes the kernels themselves, which a replay cannot model. The trial of
// coalesce is one, as it packs and unpacks its pieces.
std::optional<Fixes> fixes_of_strategy(std::string_view strategy);

}  // namespace dispatchprobe::analysis
