#include <fmt/core.h>

#include <algorithm>

#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

int most_streams_at_once(const Rig& rig, int stamps) {
  int most = 0;
  for (int starting = 0; starting < stamps; ++starting) {
    const std::uint64_t moment = rig.stamp(starting).start_ns;
    int running = 0;
    for (int other = 0; other < stamps; ++other)
      running += rig.stamp(other).start_ns <= moment && moment < rig.stamp(other).end_ns ? 1 : 0;
    most = std::max(most, running);
  }
  return most;
}

// Lone kernels overlap even through one hardware queue. A stream's second kernel, which must wait, blocks it.
Measurement measure_concurrent_streams(Station& station) {
  constexpr int depth = 2;
  Rig& rig = station.rig();
  return median_of(take_samples(3, [&] {
    for (int stream = 0; stream < Rig::streams; ++stream) {
      for (int kernel = 0; kernel < depth; ++kernel) rig.launch(stream, stream * depth + kernel, millisecond);
      rig.flush(stream);
    }
    rig.wait_for_all();
    return most_streams_at_once(rig, Rig::streams * depth);
  }));
}

Judgement judge_concurrent_streams(const Measurement& measured, const Subject& subject) {
  const int expected = subject.setup.mps ? 2 : Rig::streams / 2 + 1;  // an MPS client gets two connections by default
  if (*measured.value >= expected)
    return {CheckStatus::pass, fmt::format("Of {} streams, this many run at once.", Rig::streams)};
  if (*measured.value <= 1) return {CheckStatus::fail, "Kernels of different streams never run at once."};
  return {CheckStatus::warn,
          fmt::format("Of {} streams, only this many run at once: they share hardware queues.", Rig::streams)};
}

}  // namespace

Probe concurrent_streams_probe() {
  return {.name = "concurrent-streams",
          .unit = ProbeUnit::count,
          .better = Better::higher,
          .tolerance = 0.4,
          .remedy = "Unset CUDA_LAUNCH_BLOCKING and CUDA_DEVICE_MAX_CONNECTIONS, unless the program relies on them.",
          .measure = measure_concurrent_streams,
          .judge = judge_concurrent_streams};
}

}  // namespace dispatchprobe::preflight
