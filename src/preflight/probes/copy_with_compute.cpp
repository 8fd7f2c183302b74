#include <algorithm>

#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

// Stamps on either side of the copy time it by the same clock as the long kernel. The copy is too large to be sent
// inline with the commands, and short enough for the slowest link.
Measurement measure_copy_with_compute(Station& station) {
  if (station.gpu().async_engines == 0) return {.lack = "this GPU has no copy engine"};
  Rig& rig = station.rig();
  return median_of(take_samples(3, [&] {
    rig.launch(0, 0, 3 * millisecond);
    rig.flush(0);
    rig.launch(1, 1);
    rig.copy(1, Transfer::upload, 256 * kibibyte);
    rig.launch(1, 2);
    rig.wait_for_all();
    const std::uint64_t start = rig.stamp(1).end_ns;
    const std::uint64_t end = std::max(rig.stamp(2).start_ns, start + 1);
    const auto within_copy = [&](std::uint64_t time) { return std::clamp(time, start, end); };
    return static_cast<double>(within_copy(rig.stamp(0).end_ns) - within_copy(rig.stamp(0).start_ns)) /
           static_cast<double>(end - start);
  }));
}

Judgement judge_copy_with_compute(const Measurement& measured, const Subject& /*subject*/) {
  if (*measured.value >= 0.5)
    return {CheckStatus::pass, "The share of a copy that ran beside another stream's kernel."};
  return {CheckStatus::warn, "A copy does not run beside another stream's kernel."};
}

}  // namespace

Probe copy_with_compute_probe() {
  return {.name = "copy-with-compute",
          .unit = ProbeUnit::share,
          .better = Better::higher,
          .tolerance = 1,
          .remedy = "Unset CUDA_LAUNCH_BLOCKING, and detach any debugger or profiler.",
          .measure = measure_copy_with_compute,
          .judge = judge_copy_with_compute};
}

}  // namespace dispatchprobe::preflight
