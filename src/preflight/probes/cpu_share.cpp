
#include "platform/clock.hpp"
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

// A thread that does nothing but read the clock sees it jump whenever it loses its core.
Measurement measure_cpu_share(Station& /*station*/) {
  constexpr Nanos shortest_pause = 100 * microsecond;
  const Nanos start = platform::steady_time();
  Nanos last = start;
  Nanos paused = 0;
  while (last - start < 40 * millisecond) {
    const Nanos now = platform::steady_time();
    if (now - last >= shortest_pause) paused += now - last;
    last = now;
  }
  return {.value = 1 - static_cast<double>(paused) / static_cast<double>(last - start)};
}

Judgement judge_cpu_share(const Measurement& measured, const Subject& /*subject*/) {
  if (*measured.value >= 0.75) return {CheckStatus::pass, "The share of a core that the launching thread gets."};
  return {CheckStatus::warn, "The launching thread gets only this share of a core."};
}

}  // namespace

Probe cpu_share_probe() {
  return {
      .name = "cpu-share",
      .role = Role::host,
      .unit = ProbeUnit::share,
      .better = Better::higher,
      .tolerance = 0.33,
      .host_bound = true,
      .remedy = "Give the process a core of its own: look with 'top' for what else runs there, and at its CPU quota.",
      .measure = measure_cpu_share,
      .judge = judge_cpu_share};
}

}  // namespace dispatchprobe::preflight
