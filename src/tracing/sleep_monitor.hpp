#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "tracing/roster.hpp"

namespace dispatchprobe::tracing {

inline constexpr const char* sleeps_extension = ".sleeps";

// Polls the submitting threads from outside the program, and writes when they slept into a side file for each capturing
// process. A process gets none where the system does not tell. The files are complete once this is destroyed.
class SleepMonitor {
 public:
  void watch(const std::vector<TracedProcess>& processes);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::optional<std::vector<TracedProcess>> news_;
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace dispatchprobe::tracing
