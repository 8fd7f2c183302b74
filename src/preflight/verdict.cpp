#include "preflight/verdict.hpp"
#include "preflight/wording.hpp"

#include <fmt/core.h>

namespace dispatchprobe::preflight {
namespace {

std::string batching_account(const Measurement& batching) {
  if (!batching.value) return "Batching was not measured.";
  const bool never = *batching.value >= batching.evidence.at("limit_ns");
  return fmt::format("A launch {} {} with no further call, and starts in {} after a flush (cudaStreamQuery).",
                     never ? "has not started after" : "starts in", format_value(*batching.value, ProbeUnit::ns),
                     format_value(batching.evidence.at("flushed_ns"), ProbeUnit::ns));
}

std::string pipeline_account(const Measurement& pipeline, const Gpu& gpu) {
  if (!pipeline.value) return "Overlap was not measured.";
  const auto& seen = pipeline.evidence;
  return fmt::format(
      "Of {} streams that each copy, run a kernel and copy again, {:.1f} run at once. With flushes {:.1f} do, and "
      "{:.1f} "
      "if the calls are also rotated, so that each upload is issued a round early. With flushes and one other change: "
      "{:.1f} with a host function each round, {:.1f} with write-combined uploads, {:.1f} without the first copy and "
      "{:.1f} without the second. The driver's count of copy engines (asyncEngineCount) is {}.",
      pipeline_streams, *pipeline.value, seen.at("flushed"), seen.at("rotated"), seen.at("with_callback"),
      seen.at("write_combined"), seen.at("without_first_copy"), seen.at("without_second_copy"),
      gpu.async_engines ? std::to_string(*gpu.async_engines) : "unknown");
}

}  // namespace

// A held launch waits for a timer or for the next call, which is far longer than any submission takes.
std::optional<bool> shows_batching(const Measurement& batching) {
  constexpr double long_wait_ns = 500 * microsecond;
  if (!batching.value || batching.evidence.at("launch_blocks") != 0) return std::nullopt;
  const double flushed = batching.evidence.at("flushed_ns");
  if (*batching.value > long_wait_ns + 4 * flushed) return true;
  if (flushed > long_wait_ns) return std::nullopt;
  return false;
}

bool overlaps_well(double kernels_at_once) { return kernels_at_once >= pipeline_streams / 2.0; }

// Both orders are flushed, so batching cannot be what sets them apart.
std::optional<bool> shows_copy_queue(const Measurement& pipeline) {
  constexpr double clear_gain = 1.5;
  if (!pipeline.value) return std::nullopt;
  const double in_order = pipeline.evidence.at("flushed");
  const double rotated = pipeline.evidence.at("rotated");
  if (overlaps_well(rotated) && rotated >= clear_gain * in_order) return true;
  if (overlaps_well(in_order)) return false;
  return std::nullopt;
}

std::string driver_model_advice(const Gpu& gpu, const GpuSetup& setup) {
  if (setup.driver_model == DriverModel::wsl2) return "WSL2 submits through the Windows driver; native Linux does not.";
  if (setup.driver_model != DriverModel::wddm) return {};
  if (setup.pending_driver_model.value_or(DriverModel::wddm) != DriverModel::wddm)
    return "Restart Windows: this GPU is already set to leave WDDM.";
  if (gpu.name.find("GeForce") != std::string::npos)
    return "A GeForce card cannot leave WDDM, except for native Linux.";
  return fmt::format(
      "To leave WDDM, {}run 'nvidia-smi -g {} -dm 1' (TCC) or '-dm 2' (MCDM) as administrator, and restart.",
      setup.drives_display.value_or(false) ? "move the display to another GPU, " : "",
      setup.uuid.empty() ? "ID" : setup.uuid);
}

std::string batching_remedy(const Gpu& gpu, const GpuSetup& setup) {
  const std::string advice = driver_model_advice(gpu, setup);
  return "Call cudaStreamQuery after each burst of launches, or launch a graph." + (advice.empty() ? "" : " " + advice);
}

DriverVerdict driver_verdict(const Gpu& gpu, const GpuSetup& setup, const Measurement& batching,
                             const Measurement& pipeline) {
  const auto batches = shows_batching(batching);
  const auto queues = shows_copy_queue(pipeline);
  DriverVerdict verdict{.gpu = gpu.id, .culprit = culprit_of(batches, queues)};
  verdict.summary = fmt::format("{}: {}. {} {}", describe_driver_model(setup), describe_culprit(verdict.culprit),
                                batching_account(batching), pipeline_account(pipeline, gpu));
  const auto advise = [&](const std::string& step) { verdict.remedy += (verdict.remedy.empty() ? "" : " ") + step; };
  if (queues.value_or(false)) advise(rotation_remedy);
  if (batches.value_or(false)) advise(batching_remedy(gpu, setup));
  if (verdict.culprit == Culprit::inconclusive)
    advise("Something else holds work back. Clear the other probes' warnings, and check again on an idle GPU.");
  return verdict;
}

}  // namespace dispatchprobe::preflight
