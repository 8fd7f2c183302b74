#include "tracing/observers.hpp"

#include <chrono>
#include <thread>

namespace dispatchprobe::tracing {

Observers::Observers(bool samples_stacks, CounterMonitor* counters) : counters_(counters) {
  if (samples_stacks) stacks_.emplace();
  if (counters != nullptr) counting_.emplace([counters](Monitor& monitor) { counters->work(monitor); });
}

void Observers::look(const std::vector<TracedProcess>& processes, bool are_new) {
  constexpr Nanos watching_period = 10 * millisecond;
  for (std::optional<Monitor>* monitor : {&system_, &sleeps_, &counting_}) {
    if (are_new && *monitor) (*monitor)->watch(processes);
  }
  if (stacks_) stacks_->sample(processes);
  std::this_thread::sleep_for(std::chrono::nanoseconds(stacks_ ? platform::sampling_period : watching_period));
}

std::vector<std::string> Observers::finish(const std::vector<TracedProcess>& processes) {
  if (counting_) counting_->watch(processes);
  for (std::optional<Monitor>* monitor : {&system_, &sleeps_, &counting_}) monitor->reset();
  std::vector<std::string> warnings = counters_ != nullptr ? counters_->warnings() : std::vector<std::string>();
  if (const auto warning = stacks_ ? stacks_->close() : std::nullopt) warnings.push_back(*warning);
  return warnings;
}

}  // namespace dispatchprobe::tracing
