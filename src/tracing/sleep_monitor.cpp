#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "platform/activity.hpp"
#include "platform/clock.hpp"
#include "store/writer.hpp"
#include "tracing/monitor.hpp"
#include "tracing/work_meter.hpp"

namespace dispatchprobe::tracing {
namespace {

constexpr Nanos shortest_polling_period = millisecond;
constexpr Nanos longest_polling_period = 50 * millisecond;
constexpr Nanos period_over_cost = 25;  // so polling takes at most 4% of a core
constexpr int polls_a_census = 100;
constexpr Nanos shortest_sleep = millisecond / 2;  // less than a poll can place

class SleepsFile {
 public:
  explicit SleepsFile(const TracedProcess& process)
      : writer_(process.side_file(sleeps_extension)),
        process_(process.id),
        clock_offset_(*process.clock_offset),
        meter_(process.id) {}

  void follow(const std::set<std::int64_t>& threads) {
    for (const std::int64_t thread : threads) threads_.try_emplace(thread, ThreadKey{process_, thread});
  }

  void take_census(const std::map<std::int64_t, std::int64_t>& parents) {
    meter_.take_census(parents);
    meter_.read();  // a grandchild that ends takes its unread time with it
  }

  void poll(bool is_last = false) {
    work_.reset();
    for (auto thread = threads_.begin(); thread != threads_.end();)
      thread = poll(thread->second, is_last) ? std::next(thread) : threads_.erase(thread);
    if (is_last) writer_.end_part();
  }

 private:
  struct Watched {
    explicit Watched(ThreadKey thread) : key(thread), activity(thread.process, thread.id) {}

    struct Asleep {
      Nanos start = 0;
      Nanos seen = 0;         // by the first poll, which read these two:
      Nanos others_work = 0;  // the meter, less this thread's share
      std::optional<platform::ThreadTimes> times;
    };

    ThreadKey key;
    platform::ThreadActivity activity;
    Nanos polled = platform::steady_time();
    std::optional<Asleep> asleep;
  };

  Nanos others_work(const Watched& thread) {
    if (!work_) work_ = meter_.read();
    return *work_ - thread.activity.cpu_time();
  }

  // False once the thread has ended. Its times show a waking that came and went between two polls, and how long it
  // lasted. The rest of that interval is shared evenly between its two ends.
  bool poll(Watched& thread, bool is_last) {
    const Nanos now = platform::steady_time();
    Nanos unplaced = now - std::exchange(thread.polled, now);
    const auto times = thread.asleep ? thread.activity.times() : std::nullopt;
    if (times && times == thread.asleep->times && !is_last) return true;
    const std::optional<bool> is_asleep = thread.activity.is_asleep();
    if (thread.asleep) {
      if (!times && is_asleep == true && !is_last) return true;
      const auto& before = thread.asleep->times;
      const Nanos awake = times && before ? times->ran + times->ready - before->ran - before->ready : 0;
      unplaced = std::max<Nanos>(unplaced - awake, 0);
      end_sleep(thread, now - awake - unplaced / 2, is_asleep.has_value());
    }
    if (is_asleep == true) thread.asleep = {now - unplaced / 2, now, others_work(thread), thread.activity.times()};
    return is_asleep.has_value();
  }

  void end_sleep(Watched& thread, Nanos end, bool is_alive) {
    const Watched::Asleep sleep = *std::exchange(thread.asleep, std::nullopt);
    if (end - sleep.start < shortest_sleep) return;
    SleepRecord record{sleep.start + clock_offset_, end + clock_offset_, thread.key};
    if (is_alive) {
      const Nanos work = std::max<Nanos>(others_work(thread) - sleep.others_work, 0);
      record.others_busy = static_cast<float>(work) / static_cast<float>(thread.polled - sleep.seen);
    }
    writer_.add(record);
  }

  store::Writer writer_;
  std::int64_t process_;
  Nanos clock_offset_;
  WorkMeter meter_;
  std::optional<Nanos> work_;  // the meter's reading in this poll, once a thread has needed it
  std::map<std::int64_t, Watched> threads_;
};

class SleepsFiles {
 public:
  void follow(const std::vector<TracedProcess>& processes) {
    for (const TracedProcess& process : processes) {
      if (process.is_capturing() && platform::ThreadActivity(process.id, process.id).is_asleep().has_value()) {
        files_.try_emplace(process.part, process).first->second.follow(process.threads);
      } else if (auto done = files_.extract(process.part)) {
        done.mapped().poll(true);
      }
    }
  }

  void take_census() {
    if (!files_.empty()) platform::update_parents(parents_);
    for (auto& [part, file] : files_) file.take_census(parents_);
  }

  void poll(bool is_last = false) {
    for (auto& [part, file] : files_) file.poll(is_last);
  }

 private:
  std::map<std::filesystem::path, SleepsFile> files_;  // by part
  std::map<std::int64_t, std::int64_t> parents_;
};

}  // namespace

void monitor_sleeps(Monitor& monitor) {
  SleepsFiles files;
  Nanos period = shortest_polling_period;
  Nanos spent = platform::own_thread_cpu_time();
  for (int polls = 1; monitor.pause(period); ++polls) {
    if (const auto processes = monitor.take_news()) {
      files.follow(*processes);
      files.take_census();
    }
    files.poll();
    if (polls < polls_a_census) continue;
    files.take_census();
    const Nanos before = std::exchange(spent, platform::own_thread_cpu_time());
    const Nanos cost = (spent - before) / std::exchange(polls, 0);
    period = std::clamp(cost * period_over_cost, shortest_polling_period, longest_polling_period);
  }
  files.poll(true);
}

}  // namespace dispatchprobe::tracing
