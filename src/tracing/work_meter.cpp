#include "tracing/work_meter.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "platform/threads.hpp"

namespace dispatchprobe::tracing {
namespace {

// The driver's are "cuda-EvtHandlr" and the like of "cuda00001400006". A program's own threads bear its name, which
// may start with "cuda" too.
bool is_bystander(std::string_view thread_name) {
  return thread_name == platform::guest_thread_name || thread_name == "cuda-EvtHandlr" ||
         thread_name.starts_with("cuda0");
}

}  // namespace

void WorkMeter::take_census(const std::map<std::int64_t, std::int64_t>& parents) {
  counted_.try_emplace(process_, 0);
  for (const auto& [process, parent] : parents) {
    if (counted_.contains(parent)) counted_.try_emplace(process, 0);
  }
  for (const auto& [thread, name] : platform::thread_names(process_)) {
    if (is_bystander(name)) bystanders_.try_emplace(thread, process_, thread);
  }
}

Nanos WorkMeter::read() {
  for (auto process = counted_.begin(); process != counted_.end();) {
    if (const auto used = platform::process_cpu_time(process->first)) {
      total_ += *used - std::exchange(process->second, *used);
      ++process;
    } else {
      of_ended_children_ += process->second;
      process = counted_.erase(process);
    }
  }
  for (auto& [thread, bystander] : bystanders_) {
    const Nanos used = std::max(bystander.activity.cpu_time(), bystander.counted);  // an ended thread reads as 0
    total_ -= used - std::exchange(bystander.counted, used);
  }
  // A child that lived between two censuses shows only in its parent's account.
  of_unseen_children_ = std::max(of_unseen_children_, first_thread_.cpu_time_of_ended_children() - of_ended_children_);
  return total_ + of_unseen_children_;
}

}  // namespace dispatchprobe::tracing
