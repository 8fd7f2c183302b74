#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tracing/counter_monitor.hpp"
#include "tracing/host_sampler.hpp"
#include "tracing/monitor.hpp"

namespace dispatchprobe::tracing {

// All that watches a capture from outside the program.
class Observers {
 public:
  // `counters` may be null, and else must outlive this.
  Observers(bool samples_stacks, CounterMonitor* counters);

  // Then it pauses until it should be called again.
  void look(const std::vector<TracedProcess>& processes, bool are_new);

  // Ends the side files, and returns warnings.
  std::vector<std::string> finish(const std::vector<TracedProcess>& processes);

 private:
  std::optional<Monitor> system_{monitor_system};
  std::optional<Monitor> sleeps_{monitor_sleeps};
  std::optional<HostSampler> stacks_;
  CounterMonitor* counters_;
  std::optional<Monitor> counting_;
};

}  // namespace dispatchprobe::tracing
