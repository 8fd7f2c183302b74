#include <fmt/core.h>

#include <cstring>
#include <map>

#include "platform/clock.hpp"
#include "platform/thread_sampler.hpp"
#include "platform/unwinder.hpp"

namespace dispatchprobe::platform {

class ThreadSampler::State {
 public:
  explicit State(std::int64_t process) : process_(process), unwinder_(process) {}

  std::vector<Sample> sample(std::int64_t thread) {
    Watched& watched = threads_.try_emplace(thread, process_, thread).first->second;
    std::vector<Sample> samples;
    if (const auto running = watched.watch.latest_running())
      samples.push_back({running->time, unwinder_.unwind(*running)});
    auto [is_running, asleep] = watched.watch.now();
    if (is_running && watched.watch.running_error() != 0) samples.push_back({steady_time(), {unsampled}});
    if (!asleep) return samples;
    if (asleep->instruction != watched.last_asleep.instruction || asleep->stack != watched.last_asleep.stack)
      watched.addresses = unwinder_.unwind(*asleep);
    samples.push_back({asleep->time, watched.addresses});
    watched.last_asleep = std::move(*asleep);
    return samples;
  }

  FrameRecord locate(std::uint64_t address) const {
    return address == unsampled ? FrameRecord{.function = "[running, not sampled]"} : unwinder_.locate(address);
  }

  std::optional<std::string> shortfall() const {
    int asleep = 0;
    int running = 0;
    for (const auto& [id, watched] : threads_) {
      asleep = std::max(asleep, watched.watch.asleep_error());
      running = std::max(running, watched.watch.running_error());
    }
    if (asleep != 0) {
      return fmt::format(
          "{} could not be sampled ({}). That needs x86-64, and a system that lets a process read its child's state in "
          "/proc.",
          running != 0 ? "Host threads" : "Sleeping host threads", std::strerror(asleep));
    }
    if (running == 0) return std::nullopt;
    return fmt::format(
        "Running host threads could not be sampled (perf events: {}), so only sleeps and reads have a line. Set "
        "kernel.perf_event_paranoid to 2 or less, and give a container CAP_PERFMON.",
        std::strerror(running));
  }

 private:
  // Stands for a stack that could not be read. Without it, a stall's few sleeps would seem to be all of it.
  static constexpr std::uint64_t unsampled = 0;

  struct Watched {
    Watched(std::int64_t process, std::int64_t thread) : watch(process, thread, sampling_period) {}

    ThreadWatch watch;
    ThreadSnapshot last_asleep;
    std::vector<std::uint64_t> addresses;  // of that
  };

  std::int64_t process_;
  Unwinder unwinder_;
  std::map<std::int64_t, Watched> threads_;
};

ThreadSampler::ThreadSampler(std::int64_t process) : state_(std::make_unique<State>(process)) {}
ThreadSampler::~ThreadSampler() = default;

std::vector<ThreadSampler::Sample> ThreadSampler::sample(std::int64_t thread) { return state_->sample(thread); }

FrameRecord ThreadSampler::locate(std::uint64_t address) const { return state_->locate(address); }

std::optional<std::string> ThreadSampler::shortfall() const { return state_->shortfall(); }

}  // namespace dispatchprobe::platform
