#pragma once

#include <cstdint>
#include <map>

#include "platform/activity.hpp"

namespace dispatchprobe::tracing {

// Counts the CPU time of a process and its descendants, less that of the tracer's threads and the driver's.
class WorkMeter {
 public:
  explicit WorkMeter(std::int64_t process) : process_(process), first_thread_(process, process) {}

  // Finds the children and threads that have started since the last time.
  void take_census(const std::map<std::int64_t, std::int64_t>& parents);

  Nanos read();  // only differences mean anything

 private:
  struct Bystander {
    Bystander(std::int64_t process, std::int64_t thread) : activity(process, thread), counted(activity.cpu_time()) {}
    platform::ThreadActivity activity;
    Nanos counted;
  };

  std::int64_t process_;
  platform::ThreadActivity first_thread_;
  std::map<std::int64_t, Nanos> counted_;         // by process
  std::map<std::int64_t, Bystander> bystanders_;  // by thread
  Nanos total_ = 0;
  Nanos of_ended_children_ = 0;  // as much of it as the total holds
  Nanos of_unseen_children_ = 0;
};

}  // namespace dispatchprobe::tracing
