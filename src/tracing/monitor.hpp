#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "model/records.hpp"
#include "tracing/roster.hpp"

namespace dispatchprobe::tracing {

// A thread that watches from outside the program, and writes a side file for each capturing process. The files are
// complete once this is destroyed.
class Monitor {
 public:
  explicit Monitor(std::function<void(Monitor&)> work);
  void watch(const std::vector<TracedProcess>& processes);

  // For the work.
  std::optional<std::vector<TracedProcess>> take_news();
  bool pause(Nanos time);  // false, at once, when it is time to end

 private:
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::optional<std::vector<TracedProcess>> news_;
  std::stop_token stop_;
  std::jthread thread_;
};

// When the submitting threads slept. A process gets no file where the system does not tell.
inline constexpr const char* sleeps_extension = ".sleeps";
void monitor_sleeps(Monitor& monitor);

// The processor, memory, disks and GPUs, ten times a second.
inline constexpr const char* readings_extension = ".readings";
void monitor_system(Monitor& monitor);

// The system counts time in lumps, so a share of one period can come out above 1.
double within_range(Metric metric, double value);

}  // namespace dispatchprobe::tracing
