
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

Measurement measure_sync_round_trip(Station& station) {
  Rig& rig = station.rig();
  return median_of(take_samples(1000, [&] {
    return time_of([&] {
      rig.launch_empty(0);
      rig.wait_for(0);
    });
  }));
}

Judgement judge_sync_round_trip(const Measurement& measured, const Subject& /*subject*/) {
  return judge_time(measured, "Launching an empty kernel and waiting for it", 500 * microsecond);
}

}  // namespace

Probe sync_round_trip_probe() {
  return {.name = "sync-round-trip",
          .tolerance = 0.6,
          .host_bound = true,
          .remedy = slow_host_remedy,
          .measure = measure_sync_round_trip,
          .judge = judge_sync_round_trip};
}

}  // namespace dispatchprobe::preflight
