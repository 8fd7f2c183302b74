#include <fmt/core.h>

#include "base/clock_reasons.hpp"
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

// Read while a kernel runs, since an idle GPU lowers its clocks.
Measurement measure_clocks(Station& station) {
  if (!station.nvml()) return {.lack = "NVML is not installed"};
  Rig& rig = station.rig();
  rig.launch(0, 0, 10 * millisecond);
  rig.flush(0);
  rig.starts_within(0, 10 * millisecond);
  Measurement measured;
  for (const auto& [metric, value] : station.nvml()->read(station.setup().uuid)) {
    if (metric == Metric::gpu_sm_clock) measured.value = value;
    if (metric == Metric::gpu_clock_reasons) measured.evidence["reasons"] = value;
  }
  rig.wait_for(0);
  if (const auto highest = station.nvml()->highest_sm_clock(station.setup().uuid))
    measured.evidence["highest_mhz"] = *highest;
  if (!measured.value) measured.lack = "NVML does not give this GPU's clocks";
  return measured;
}

// One thread draws next to no power, so a GPU that protects itself now is in trouble. A laptop's driver, though, may
// hold clocks down in software at any time.
Judgement judge_clocks(const Measurement& measured, const Subject& /*subject*/) {
  constexpr std::uint64_t hardware_heat_or_power_brake = 0x40 | 0x80;
  const auto& seen = measured.evidence;
  const double reasons = seen.contains("reasons") ? seen.at("reasons") : 0;
  const std::string clock = seen.contains("highest_mhz")
                                ? fmt::format("The SM clock, of at most {} MHz", seen.at("highest_mhz"))
                                : "The SM clock";
  const std::string held_by = describe_clock_reasons(reasons);
  if (held_by.empty()) return {CheckStatus::pass, clock + "."};
  return {(clock_reasons_in(reasons) & hardware_heat_or_power_brake) != 0 ? CheckStatus::fail : CheckStatus::warn,
          fmt::format("{}, is held down by {}.", clock, held_by)};
}

}  // namespace

Probe clocks_probe() {
  return {.name = "clocks",
          .unit = ProbeUnit::megahertz,
          .better = Better::higher,
          .tolerance = 0.3,
          .remedy = "Look at cooling, power and locked clocks: 'nvidia-smi -q -d PERFORMANCE,CLOCK,TEMPERATURE'.",
          .measure = measure_clocks,
          .judge = judge_clocks};
}

}  // namespace dispatchprobe::preflight
