#pragma once

#include <map>
#include <optional>
#include <vector>

#include "platform/activity.hpp"
#include "platform/resource_usage.hpp"
#include "watch/sample.hpp"
#include "watch/thread_meter.hpp"

namespace dispatchprobe::watch {

// Follows the processes that use a GPU. In a container the driver may give the host's pids, and then such a pid is
// nobody here, or somebody else. So a pid is believed only if its process has loaded CUDA, and in doubt the
// processes with a CUDA context are searched for.
class ProcessMeter {
 public:
  // Throws BadInput if `only` is not running.
  explicit ProcessMeter(std::optional<std::int64_t> only);

  // Adds the system's figures to the driver's list, and the processes that it lacks. The result is in order of pid.
  std::vector<ProcessSample> read(const std::vector<ProcessSample>& listed, std::size_t gpu_count);

 private:
  struct Followed {
    platform::ProcessIdentity identity;
    bool in_standby = false;
    platform::CudaUse use = platform::CudaUse::unknown;
    Nanos time = 0;
    platform::ProcessUsage usage;
    ThreadMeter threads;
  };

  Followed* follow(std::int64_t pid);  // null if it is not running
  bool is_the_drivers(const Followed* process) const;
  void search_if_due();
  static void measure(Followed& followed, ProcessSample& process);

  std::optional<std::int64_t> only_;
  std::int64_t start_of_only_ = 0;
  bool own_pids_ = platform::has_own_pids();
  std::map<std::int64_t, Followed> followed_;
  std::map<std::int64_t, Followed> followed_before_;
  std::map<std::int64_t, std::int64_t> found_;  // by the last search: each pid's start
  Nanos next_search_ = 0;
};

}  // namespace dispatchprobe::watch
