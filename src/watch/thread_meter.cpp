#include "watch/thread_meter.hpp"

#include <utility>

#include "platform/clock.hpp"
#include "watch/rates.hpp"

namespace dispatchprobe::watch {

void ThreadMeter::read(Thread& thread, ProcessSample& process, Nanos elapsed) {
  const Nanos now = platform::steady_time();
  const auto times = thread.activity->times();
  const Figure ran = share_of(times ? times->ran : thread.activity->cpu_time(), second);
  const Figure ready = times ? Figure(share_of(times->ready, second)) : std::nullopt;
  // A resting thread ran in this interval, or it would have been read sooner. It may have waited in any.
  const Figure busy = share_of_time(std::exchange(thread.ran_seconds, ran), ran, elapsed);
  const Figure waiting =
      share_of_time(std::exchange(thread.ready_seconds, ready), ready, now - std::exchange(thread.time, now));
  process.busiest_thread = std::max(process.busiest_thread, busy);
  process.cpu_wait = std::max(process.cpu_wait, waiting);
  unaccounted_cores_ -= busy.value_or(0);
  thread.is_resting = busy == 0;
}

void ThreadMeter::measure(ProcessSample& process, Nanos elapsed) {
  constexpr double most_unaccounted_cores = 0.03;  // more than a tick, and the most that a figure can be off by
  unaccounted_cores_ += process.cpu_cores.value_or(0);
  std::map<std::int64_t, Thread> earlier = std::exchange(threads_, {});
  for (auto& [id, thread] : earlier) {
    // The first is always read, so that a process that sleeps has figures.
    if (thread.is_resting && !threads_.empty()) continue;
    read(thread, process, elapsed);
    threads_[id] = std::move(thread);
  }
  if (process.cpu_cores && unaccounted_cores_ <= most_unaccounted_cores) return threads_.merge(earlier);

  std::map<std::int64_t, Thread> living;
  for (const std::int64_t id : platform::thread_ids(process.pid)) {
    if (living.insert(threads_.extract(id)).inserted) continue;
    Thread& thread = living[id] = std::move(earlier[id]);
    if (!thread.activity) thread.activity = std::make_unique<platform::ThreadActivity>(process.pid, id);
    read(thread, process, elapsed);
  }
  threads_ = std::move(living);
  unaccounted_cores_ = 0;
}

}  // namespace dispatchprobe::watch
