#include "tracing/monitor.hpp"

#include <utility>

#include "base/error.hpp"

namespace dispatchprobe::tracing {

Monitor::Monitor(std::function<void(Monitor&)> work)
    : thread_([this, work = std::move(work)](const std::stop_token& stop) {
        stop_ = stop;
        try {
          work(*this);
        } catch (const BadInput&) {
          return;  // the disk is full, which the traced process and the saving of the recording both report
        }
      }) {}

void Monitor::watch(const std::vector<TracedProcess>& processes) {
  const std::lock_guard lock(mutex_);
  news_ = processes;
}

std::optional<std::vector<TracedProcess>> Monitor::take_news() {
  const std::lock_guard lock(mutex_);
  return std::exchange(news_, std::nullopt);
}

bool Monitor::pause(Nanos time) {
  std::unique_lock lock(mutex_);
  return !wake_.wait_for(lock, stop_, std::chrono::nanoseconds(time), [&] { return stop_.stop_requested(); });
}

}  // namespace dispatchprobe::tracing
