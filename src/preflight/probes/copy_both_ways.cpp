#include <fmt/core.h>

#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

Measurement measure_copy_both_ways(Station& station) {
  if (station.gpu().integrated.value_or(false)) return {.lack = "this GPU shares the host's memory"};
  Rig& rig = station.rig();
  return median_of(take_samples(5, [&] {
    const double in_turn = rig.time_copies({Transfer::upload}) + rig.time_copies({Transfer::download});
    return in_turn / rig.time_copies({Transfer::upload, Transfer::download});
  }));
}

Judgement judge_copy_both_ways(const Measurement& measured, const Subject& subject) {
  constexpr double least_gain = 1.1;
  if (*measured.value >= least_gain) return {CheckStatus::pass, "The gain from copying both ways at once."};
  const int engines = subject.gpu.async_engines.value_or(0);
  if (engines < 2) return {CheckStatus::pass, "Uploads and downloads take turns, as they must with one copy engine."};
  return {CheckStatus::warn,
          fmt::format("Copying both ways at once gains nothing, though asyncEngineCount is {}.", engines)};
}

}  // namespace

Probe copy_both_ways_probe() {
  return {.name = "copy-both-ways",
          .unit = ProbeUnit::factor,
          .better = Better::higher,
          .tolerance = 0.2,
          .host_bound = true,
          .remedy = "Run on the GPU's NUMA node. If it stays so, plan for uploads and downloads to take turns.",
          .measure = measure_copy_both_ways,
          .judge = judge_copy_both_ways};
}

}  // namespace dispatchprobe::preflight
