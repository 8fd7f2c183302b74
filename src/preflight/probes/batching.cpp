
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"
#include "preflight/verdict.hpp"

namespace dispatchprobe::preflight {
namespace {

// The host launches and then only watches memory, since any CUDA call might flush.
Measurement measure_batching(Station& station) {
  constexpr Nanos limit = 20 * millisecond;
  Rig& rig = station.rig();
  const auto time_to_start = [&](bool flushed) {
    return median_of(take_samples(15, [&] { return static_cast<double>(rig.time_to_start(flushed, limit)); }));
  };
  Measurement measured = time_to_start(false);
  measured.evidence = {
      {"flushed_ns", *time_to_start(true).value}, {"limit_ns", limit}, {"launch_blocks", rig.launches_block() ? 1 : 0}};
  return measured;
}

Judgement judge_batching(const Measurement& measured, const Subject& subject) {
  const auto batches = shows_batching(measured);
  if (!batches)
    return {CheckStatus::skipped, "Launches block, or start late even when flushed, so batching cannot show."};
  if (!*batches) return {CheckStatus::pass, "A launch starts with no further CUDA call."};
  return {CheckStatus::warn, "The driver holds a launch back until a later call flushes it.",
          batching_remedy(subject.gpu, subject.setup)};
}

}  // namespace

Probe batching_probe() {
  return {.name = "batching",
          .tolerance = 3,
          .host_bound = true,
          .remedy = slow_host_remedy,
          .measure = measure_batching,
          .judge = judge_batching};
}

}  // namespace dispatchprobe::preflight
