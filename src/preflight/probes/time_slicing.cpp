#include <algorithm>

#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

// A kernel that does nothing but read the clock sees it jump whenever the GPU turns to another process.
Measurement measure_time_slicing(Station& station) {
  Rig& rig = station.rig();
  rig.launch(0, 0, 30 * millisecond);
  rig.wait_for(0);
  const device::Stamp ran = rig.stamp(0);
  const auto length = static_cast<double>(std::max<std::uint64_t>(ran.end_ns - ran.start_ns, 1));
  return {.value = static_cast<double>(ran.paused_ns) / length};
}

Judgement judge_time_slicing(const Measurement& measured, const Subject& subject) {
  if (*measured.value > more_than_a_desktop_takes)
    return {CheckStatus::warn, "A running kernel was paused for this share of its time: the GPU has other work."};
  if (subject.setup.mps) return {CheckStatus::skipped, "Other MPS clients run beside a kernel without pausing it."};
  return {CheckStatus::pass, "The share of its time that a running kernel was paused."};
}

}  // namespace

Probe time_slicing_probe() {
  return {.name = "time-slicing",
          .role = Role::finds_users,
          .unit = ProbeUnit::share,
          .better = Better::neither,
          .remedy =
              "Give the job a GPU of its own, or share through MPS or MIG. The other user may be in another container.",
          .measure = measure_time_slicing,
          .judge = judge_time_slicing};
}

}  // namespace dispatchprobe::preflight
