#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gpu/compiler.hpp"
#include "model/trial.hpp"

namespace dispatchprobe::gpu {

// An NVTX range, for our own recorder and for any profiler that is run on us.
class NamedRange {
 public:
  explicit NamedRange(const char* name);
  ~NamedRange();
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;
};

// A sound plan, made ready to run pass after pass. Throws Unsupported if this GPU or driver cannot run it.
class Executor {
 public:
  Executor(Context& context, Plan plan, PassKind kind = PassKind::timed);

  PassTimes run_pass();

  // Runs the plan as the body of a loop, with no wait for the GPU between its turns. Gives the time from the end of
  // each turn to the end of the next, so it runs one more than it times.
  std::vector<PassTimes> run_loop(std::uint32_t turns);

  // Gives every buffer the contents that the CPU reading starts from.
  void reset_buffers();

  // Runs the passes of verification from the initial contents. Not for timed passes, which keep no journal.
  std::uint64_t checksum();

  Nanos setup_ns() const;
  std::optional<double> occupancy() const { return compiler_.launches().lowest_occupancy(); }

 private:
  std::uint64_t digest_results();

  Context& context_;
  Plan plan_;
  Compiler compiler_;
  std::vector<command::Thread> threads_;
  std::vector<std::byte> staging_;  // for device buffers on their way to or from the host
  std::uint32_t passes_ = 0;
};

// Whether the plan gives this checksum, both with its kernels delayed and with its copies delayed.
bool verify(Context& context, const Plan& plan, std::uint64_t expected);

}  // namespace dispatchprobe::gpu
