#include "record/inject/stretch_timer.hpp"

#include <utility>

namespace dispatchprobe::record {

bool StretchTimer::wants_records_off(Nanos now, Nanos cpu_time, const Sightings& seen) {
  constexpr Nanos steady_first = 450 * millisecond;  // a program that loops for less is recorded whole
  constexpr Nanos stretch = 250 * millisecond;
  constexpr Nanos slowest_launch = 300 * microsecond;  // on average; beyond it, recording costs under a tenth
  constexpr double busiest_gpu = 0.85;
  constexpr double fewest_cores = 0.6;  // a program that uses less waits for input, and each of its steps counts
  // A graph's launch does not say how many kernels it holds, so the totals would not stay exact.
  const bool used_graphs = std::exchange(last_graph_calls_, seen.graph_calls) != seen.graph_calls;
  if (off_since_ != 0) {
    is_over_ = is_over_ || used_graphs || now - off_since_ >= stretch;
    return !is_over_;
  }

  const Nanos elapsed = now - std::exchange(last_time_, now);
  const auto launches = static_cast<Nanos>(seen.launches - std::exchange(last_launches_, seen.launches));
  const Nanos busy_time = seen.busy_time - std::exchange(last_busy_time_, seen.busy_time);
  const bool loaded = std::exchange(last_loads_, seen.loads) != seen.loads;
  const bool waits =
      now - steady_since_ >= steady_first && share_of(cpu_time - cpu_time_then_, now - steady_since_) < fewest_cores;
  if (loaded || used_graphs || waits || launches * slowest_launch < elapsed ||
      share_of(busy_time, elapsed) > busiest_gpu) {
    steady_since_ = now;
    cpu_time_then_ = cpu_time;
  }
  if (now - steady_since_ >= steady_first) off_since_ = now;
  return off_since_ != 0;
}

}  // namespace dispatchprobe::record
