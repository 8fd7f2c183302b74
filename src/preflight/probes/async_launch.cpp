
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

Measurement measure_async_launch(Station& station) { return {.value = station.rig().launches_block() ? 0 : 1}; }

Judgement judge_async_launch(const Measurement& measured, const Subject& /*subject*/) {
  if (*measured.value > 0) return {CheckStatus::pass, "A launch returns before its kernel ends."};
  return {CheckStatus::fail, "No launch returns until its kernel has ended, so nothing can overlap."};
}

}  // namespace

Probe async_launch_probe() {
  return {.name = "async-launch",
          .unit = ProbeUnit::count,
          .better = Better::neither,
          .remedy = "Unset CUDA_LAUNCH_BLOCKING, and detach any debugger or profiler that serializes kernels.",
          .measure = measure_async_launch,
          .judge = judge_async_launch};
}

}  // namespace dispatchprobe::preflight
