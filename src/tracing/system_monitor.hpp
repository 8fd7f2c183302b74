#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "model/trace.hpp"
#include "tracing/roster.hpp"

namespace dispatchprobe::tracing {

inline constexpr const char* readings_extension = ".readings";

// The system counts time in lumps, so a share of one period can come out above 1.
double within_range(Metric metric, double value);

// Reads the processor, memory, disks and GPUs ten times a second, from outside the program, into a side file for each
// capturing process. The files are complete once this is destroyed.
class SystemMonitor {
 public:
  SystemMonitor();
  ~SystemMonitor();

  void watch(const std::vector<TracedProcess>& processes);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<TracedProcess> processes_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace dispatchprobe::tracing
