
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

// A sample outlasts the system's time slice, so that a shared core shows in it. A burst never fills the launch queue.
Measurement measure_launch_cost(Station& station) {
  constexpr int bursts = 8;
  constexpr int burst = 250;
  Rig& rig = station.rig();
  return median_of(take_samples(7, [&] {
    double total = 0;
    int launched = 0;
    for (; launched < bursts * burst && total < 20 * millisecond; launched += burst) {
      total += time_of([&] {
        for (int launch = 0; launch < burst; ++launch) rig.launch_empty(0);
      });
      rig.wait_for(0);
    }
    return total / launched;
  }));
}

Judgement judge_launch_cost(const Measurement& measured, const Subject& /*subject*/) {
  return judge_time(measured, "Host time for one launch", 100 * microsecond);
}

}  // namespace

Probe launch_cost_probe() {
  return {.name = "launch-cost",
          .tolerance = 0.6,
          .host_bound = true,
          .remedy = slow_host_remedy,
          .measure = measure_launch_cost,
          .judge = judge_launch_cost};
}

}  // namespace dispatchprobe::preflight
