#include "gpu/loop.hpp"

#include <algorithm>
#include <thread>

#include "base/error.hpp"
#include "gpu/issuer.hpp"
#include "gpu/kernels/stamp.hpp"
#include "platform/clock.hpp"

namespace dispatchprobe::gpu {
namespace {

// The host cannot see when work that it does not wait for ends, so a tiny kernel behind it reads the GPU's clock.
class TurnStamps {
 public:
  TurnStamps(Context& context, std::span<const command::Thread> threads, std::uint32_t turns)
      : driver_(context.driver()), function_(context.function(Module::stamp, "stamped_wait")) {
    for (const command::Thread& thread : threads) {
      first_of_thread_.push_back(per_turn_);
      per_turn_ += thread.closing.size();
    }
    if (per_turn_ > 0) stamps_ = context.allocate(Memory::pinned, turns * per_turn_ * sizeof(device::Stamp), owner_);
  }

  bool empty() const { return per_turn_ == 0; }

  void add(std::uint32_t turn, std::size_t thread, const command::Commands& unfinished) const {
    std::size_t place = turn * per_turn_ + first_of_thread_[thread];
    for (const command::Command& wait : unfinished) {
      device::StampedWait stamp{stamps_.for_kernels + place++ * sizeof(device::Stamp), 0};
      void* argument = &stamp;
      driver_.cuLaunchKernel(function_, 1, 1, 1, 1, 1, 1, 0, wait.stream, &argument, nullptr);
    }
  }

  Nanos end_of(std::uint32_t turn) const {
    const std::span stamps(reinterpret_cast<const device::Stamp*>(stamps_.on_host()) + turn * per_turn_, per_turn_);
    return static_cast<Nanos>(std::ranges::max(stamps, {}, &device::Stamp::start_ns).start_ns);
  }

 private:
  const Driver& driver_;
  CUfunction function_;
  std::vector<std::size_t> first_of_thread_;
  std::size_t per_turn_ = 0;
  Cleanups owner_;
  Allocation stamps_;
};

}  // namespace

std::vector<PassTimes> time_loop(Context& context, std::span<command::Thread> threads, std::uint32_t first_pass,
                                 std::uint32_t turns) {
  const TurnStamps stamps(context, threads, turns + 1);
  std::vector<Nanos> host_ends(turns + 1);
  std::vector<std::atomic<Nanos>> busy(turns + 1);
  std::atomic<std::size_t> arrivals = 0;
  context.crew().run(threads.size(), [&](std::size_t thread) {
    for (std::uint32_t turn = 0; turn <= turns; ++turn) {
      Issuer issuer(context, first_pass + turn);
      const Nanos start = platform::steady_time();
      issuer.issue(threads[thread].steps);
      busy[turn] += platform::steady_time() - start - issuer.waited_ns();
      stamps.add(turn, thread, threads[thread].closing);
      for (++arrivals; arrivals < (turn + 1) * threads.size(); std::this_thread::yield()) {
        if (context.crew().failed()) throw RunFailed("another thread of the workload failed");
      }
      if (thread == 0) host_ends[turn] = platform::steady_time();
    }
    Issuer(context, first_pass + turns).issue(threads[thread].closing);
  });

  const auto end_of = [&](std::uint32_t turn) { return stamps.empty() ? host_ends[turn] : stamps.end_of(turn); };
  std::vector<PassTimes> times;
  for (std::uint32_t turn = 1; turn <= turns; ++turn)
    times.push_back({std::max<Nanos>(1, end_of(turn) - end_of(turn - 1)), busy[turn]});
  return times;
}

}  // namespace dispatchprobe::gpu
