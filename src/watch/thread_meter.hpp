#pragma once

#include <map>
#include <memory>

#include "platform/activity.hpp"
#include "watch/sample.hpp"

namespace dispatchprobe::watch {

// Follows one process's threads. A framework has a hundred, mostly asleep, and reading those of eight ranks took 1.2%
// of a core. So the ones that were resting are read only when the others do not account for the process's CPU time.
class ThreadMeter {
 public:
  // Sets the process's busiest_thread and cpu_wait. Its cpu_cores must be set, over the same time.
  void measure(ProcessSample& process, Nanos elapsed);

 private:
  struct Thread {
    std::unique_ptr<platform::ThreadActivity> activity;
    Nanos time = 0;  // of the last look
    Figure ran_seconds;
    Figure ready_seconds;
    bool is_resting = false;
  };

  void read(Thread& thread, ProcessSample& process, Nanos elapsed);

  std::map<std::int64_t, Thread> threads_;
  double unaccounted_cores_ = 0;  // summed over the samples since all were read
};

}  // namespace dispatchprobe::watch
