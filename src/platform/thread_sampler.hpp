#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/records.hpp"

namespace dispatchprobe::platform {

// Reads the stacks of a descendant process's threads, running or asleep, by halting one for some microseconds as a
// debugger would. A sampling signal would cut the program's sleeps short. Use it on the thread that waits for the
// TracedProgram.
class ThreadSampler {
 public:
  explicit ThreadSampler(std::int64_t process);
  ~ThreadSampler();

  struct Sample {
    Nanos time = 0;                        // steady_time
    std::vector<std::uint64_t> addresses;  // innermost first; none where the thread has gone or may not be halted
  };
  Sample sample(std::int64_t thread);

  // For addresses just sampled: their modules, and their places within those.
  std::vector<FrameRecord> locate(std::span<const std::uint64_t> addresses) const;

  // Why this system lets no thread be sampled, once that has shown.
  std::optional<std::string> refusal() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace dispatchprobe::platform
