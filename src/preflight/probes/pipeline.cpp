#include <fmt/core.h>

#include <optional>

#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"
#include "preflight/verdict.hpp"

namespace dispatchprobe::preflight {
namespace {

// Each stream runs rounds of copy, kernel, copy.
struct PipelineTrial {
  std::optional<Transfer> first_copy;
  std::optional<Transfer> second_copy;
  bool flushed = true;
  bool rotated = false;  // a round's first copy is issued with the round before
  bool callback = false;
};

double run_pipeline(Rig& rig, const PipelineTrial& trial) {
  constexpr int rounds = 4;
  const auto copy = [&](int stream, std::optional<Transfer> transfer) {
    if (transfer) rig.copy(stream, *transfer, 16 * kibibyte);
  };
  if (trial.rotated) {
    for (int stream = 0; stream < pipeline_streams; ++stream) copy(stream, trial.first_copy);
  }
  for (int turn = 0; turn < rounds * pipeline_streams; ++turn) {
    const int stream = turn % pipeline_streams;
    if (!trial.rotated) copy(stream, trial.first_copy);
    rig.launch(stream, turn, 750 * microsecond);
    copy(stream, trial.second_copy);
    if (trial.callback) rig.call_back(stream);
    if (trial.rotated && turn < (rounds - 1) * pipeline_streams) copy(stream, trial.first_copy);
    if (trial.flushed) rig.flush(stream);
  }
  rig.wait_for_all();
  return rig.overlap(rounds * pipeline_streams);
}

Measurement measure_pipeline(Station& station) {
  Rig& rig = station.rig();
  const auto overlap = [&](const PipelineTrial& trial) {
    return median_of(take_samples(3, [&] { return run_pipeline(rig, trial); }));
  };
  const Transfer in = Transfer::upload;
  const Transfer out = station.same_direction() ? Transfer::upload : Transfer::download;
  Measurement measured = overlap({in, out, false});
  measured.evidence = {{"flushed", *overlap({in, out}).value},
                       {"rotated", *overlap({.first_copy = in, .second_copy = out, .rotated = true}).value},
                       {"with_callback", *overlap({.first_copy = in, .second_copy = out, .callback = true}).value},
                       {"write_combined", *overlap({Transfer::combined_upload, out}).value},
                       {"without_first_copy", *overlap({std::nullopt, out}).value},
                       {"without_second_copy", *overlap({in, std::nullopt}).value}};
  return measured;
}

Judgement judge_pipeline(const Measurement& measured, const Subject& subject) {
  const std::string streams = fmt::format("{} streams that each copy, run a kernel and copy again", pipeline_streams);
  if (shows_copy_queue(measured).value_or(false))
    return {CheckStatus::warn, streams + " take turns, and issuing each upload a round early cures it.",
            rotation_remedy};
  if (overlaps_well(*measured.value)) return {CheckStatus::pass, "Of " + streams + ", this many run at once."};
  if (overlaps_well(measured.evidence.at("flushed")))
    return {CheckStatus::warn, streams + " take turns, and flushing cures it.",
            batching_remedy(subject.gpu, subject.setup)};
  return {CheckStatus::warn, streams + " take turns, and neither another order of calls nor flushing cures it."};
}

}  // namespace

Probe pipeline_probe() {
  return {
      .name = "pipeline",
      .unit = ProbeUnit::factor,
      .better = Better::higher,
      .tolerance = 0.4,
      .remedy = "See the other probes first. 'dispatchprobe run --pattern h2d-k-d2h' shows what each stream waits for.",
      .measure = measure_pipeline,
      .judge = judge_pipeline};
}

}  // namespace dispatchprobe::preflight
