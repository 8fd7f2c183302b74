#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/enum_names.hpp"
#include "base/units.hpp"

// The GPU's hardware counters. They see the whole device, whoever's work is on it.
namespace dispatchprobe {

// Each is a share of the most that the hardware can do in the time, averaged over all its units of that kind.
// Recordings store them in this order, so add at the end.
enum class Counter : std::uint8_t {
  sm_active,     // an SM holds at least one warp
  warps_active,  // its places for warps are taken
  dram_throughput,
  tensor_active,
  instruction_throughput,
  pcie_rx,  // towards the GPU
  pcie_tx,
  l2_throughput,
  l1_throughput,  // shared memory too
  fp64_active,    // on Hopper the tensor cores share this pipe
  integer_active,
  special_active,  // square roots, exponentials and conversions
  lanes_active,    // as instruction_throughput, but counting only the threads that take part
};
constexpr auto enum_names(Counter /*tag*/) {
  return spelt("sm_active", "warps_active", "dram_throughput", "tensor_active", "instruction_throughput", "pcie_rx",
               "pcie_tx", "l2_throughput", "l1_throughput", "fp64_active", "integer_active", "special_active",
               "lanes_active");
}
inline constexpr std::size_t counter_count = enum_names(Counter{}).size();
inline constexpr auto all_counters = [] {
  std::array<Counter, counter_count> all{};
  for (std::size_t index = 0; index < counter_count; ++index) all[index] = static_cast<Counter>(index);
  return all;
}();

// Samples number in the millions, so a share is kept in two bytes.
struct CounterValues {
  static constexpr double steps_in_whole = 10'000;
  std::array<std::uint16_t, counter_count> steps{};  // one more than the share's; 0 where it is unknown

  std::optional<double> operator[](Counter counter) const {
    const std::uint16_t stored = steps[static_cast<std::size_t>(counter)];
    return stored == 0 ? std::nullopt : std::optional(std::min(1.0, (stored - 1) / steps_in_whole));
  }
  void set(Counter counter, double share) {
    if (!std::isfinite(share)) return;
    steps[static_cast<std::size_t>(counter)] =
        static_cast<std::uint16_t>(1 + std::lround(std::clamp(share, 0.0, 1.0) * steps_in_whole));
  }
  void forget(Counter counter) { steps[static_cast<std::size_t>(counter)] = 0; }

  // As Nsight Compute defines it: of the SMs that have work, while they have it.
  std::optional<double> achieved_occupancy() const { return ratio(Counter::warps_active, Counter::sm_active); }
  // The share of a warp's threads that take part in its instructions.
  std::optional<double> threads_active() const { return ratio(Counter::lanes_active, Counter::instruction_throughput); }

  bool operator==(const CounterValues&) const = default;

 private:
  std::optional<double> ratio(Counter part, Counter whole) const {
    constexpr double least_divisor = 0.005;  // one SM of 200; below it the steps are too coarse
    if (!(*this)[part] || (*this)[whole] < least_divisor) return std::nullopt;
    return std::min(1.0, *(*this)[part] / *(*this)[whole]);
  }
};

// Of samples, each by its length.
class CounterMean {
 public:
  void add(const CounterValues& values, Nanos length) {
    for (std::size_t index = 0; index < counter_count; ++index) {
      const std::optional<double> value = values[all_counters[index]];
      sums_[index] += value.value_or(0) * static_cast<double>(length);
      lengths_[index] += value ? length : 0;
    }
  }
  CounterValues values() const {
    CounterValues mean;
    for (std::size_t index = 0; index < counter_count; ++index) {
      if (lengths_[index] > 0) mean.set(all_counters[index], sums_[index] / static_cast<double>(lengths_[index]));
    }
    return mean;
  }

 private:
  std::array<double, counter_count> sums_{};
  std::array<Nanos, counter_count> lengths_{};
};

struct CounterSample {
  Nanos start = 0;
  Nanos end = 0;
  CounterValues values;
  bool shared = false;  // a process outside the program had a context on the GPU
};

enum class Limit : std::uint8_t { memory, arithmetic, latency };
constexpr auto enum_names(Limit /*tag*/) { return spelt("memory", "arithmetic", "latency"); }

// What holds a kernel back.
struct Bottleneck {
  Limit limit = Limit::latency;
  Counter unit = Counter::dram_throughput;  // the busiest
  double share = 0;                         // of that unit's peak
};

// Of the window.
struct CounterFigures {
  std::uint64_t samples = 0;
  Nanos interval_ns = 0;  // the usual length of one
  bool shared = false;    // another process's work may be in them
  CounterValues mean;
  std::vector<std::pair<Nanos, CounterValues>> series;  // from the start of a typical step, or else of the window
};

}  // namespace dispatchprobe
