#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/records.hpp"
#include "platform/thread_watch.hpp"

namespace dispatchprobe::platform {

// Finds the calls in copies of another process's stacks, from its modules' unwind tables. Linux only.
class Unwinder {
 public:
  explicit Unwinder(std::int64_t process);
  ~Unwinder();

  std::vector<std::uint64_t> unwind(const ThreadSnapshot& snapshot);  // innermost first

  FrameRecord locate(std::uint64_t address) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace dispatchprobe::platform
