
#include "base/statistics.hpp"
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

std::vector<double> latency_samples(Station& station, int count) {
  Rig& rig = station.rig();
  return take_samples(count, [&] { return static_cast<double>(rig.time_to_start(true, second)); });
}

Measurement measure_launch_latency(Station& station) { return median_of(latency_samples(station, 1000)); }

Measurement measure_latency_tail(Station& station) {
  return median_of(take_samples(5, [&] { return quantile(latency_samples(station, 400), 0.99); }));
}

Judgement judge_launch_latency(const Measurement& measured, const Subject& /*subject*/) {
  return judge_time(measured, "From a launch call until its kernel runs, median", 500 * microsecond);
}

Judgement judge_latency_tail(const Measurement& measured, const Subject& /*subject*/) {
  return judge_time(measured, "From a launch call until its kernel runs, 99th percentile", 2 * millisecond);
}

}  // namespace

Probe launch_latency_probe() {
  return {.name = "launch-latency",
          .tolerance = 0.6,
          .host_bound = true,
          .remedy = slow_host_remedy,
          .measure = measure_launch_latency,
          .judge = judge_launch_latency};
}

Probe latency_tail_probe() {
  return {.name = "latency-tail",
          .tolerance = 3,
          .host_bound = true,
          .remedy = slow_host_remedy,
          .measure = measure_latency_tail,
          .judge = judge_latency_tail};
}

}  // namespace dispatchprobe::preflight
