#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/records.hpp"

namespace dispatchprobe::platform {

inline constexpr Nanos sampling_period = 2 * millisecond;

// Reads the stacks of a descendant process's threads, running or asleep, without changing what their system calls do.
class ThreadSampler {
 public:
  explicit ThreadSampler(std::int64_t process);
  ~ThreadSampler();

  struct Sample {
    Nanos time = 0;                        // steady_time
    std::vector<std::uint64_t> addresses;  // innermost first
  };
  // Call it once a period. A thread that both ran and slept in it may give two, and one that has gone gives none.
  std::vector<Sample> sample(std::int64_t thread);

  // For an address just sampled: its module, and its place within that.
  FrameRecord locate(std::uint64_t address) const;

  // A warning, if the system has refused some samples or all.
  std::optional<std::string> shortfall() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace dispatchprobe::platform
