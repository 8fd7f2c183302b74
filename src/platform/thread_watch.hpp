#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/units.hpp"

// The half of Linux's ThreadSampler that looks at the thread. It never stops or signals it: either would end a system
// call that is partly done, so that a large write or read came back short.
namespace dispatchprobe::platform {

struct ThreadSnapshot {
  Nanos time = 0;                        // steady_time
  std::vector<std::uint64_t> registers;  // in DWARF's order; none for a sleeping thread, which shows only the next two
  std::uint64_t instruction = 0;
  std::uint64_t stack_start = 0;
  std::vector<std::uint64_t> stack;
};

// Returns how many bytes could be read.
std::size_t read_process_memory(std::int64_t process, std::uint64_t address, std::span<std::byte> to);

class ThreadWatch {
 public:
  ThreadWatch(std::int64_t process, std::int64_t thread, Nanos period);
  ~ThreadWatch();
  ThreadWatch(const ThreadWatch&) = delete;
  ThreadWatch& operator=(const ThreadWatch&) = delete;

  struct State {
    bool running = false;
    std::optional<ThreadSnapshot> asleep;
  };
  State now() const;

  // The latest that a perf event has taken since the last call. It takes one for each period of the thread's CPU time.
  std::optional<ThreadSnapshot> latest_running();

  // The error numbers with which the system refused each way; 0 if it did not.
  int asleep_error() const { return asleep_error_; }
  int running_error() const { return running_error_; }

 private:
  void open_perf_event(Nanos period);

  std::int64_t thread_;
  int state_file_ = -1;
  std::byte* ring_ = nullptr;
  int asleep_error_ = 0;
  int running_error_ = 0;
};

}  // namespace dispatchprobe::platform
