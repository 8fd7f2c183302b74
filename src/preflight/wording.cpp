#include "preflight/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace dispatchprobe {

std::string format_value(double value, ProbeUnit unit) {
  switch (unit) {
    case ProbeUnit::ns: return format_duration(std::llround(std::clamp(value, 0.0, 1e18)));
    case ProbeUnit::bytes_per_second: return fmt::format("{:.{}f} GB/s", value / 1e9, value < 1e9 ? 2 : 1);
    case ProbeUnit::share: return format_percent(value);
    case ProbeUnit::factor: return fmt::format("{:.1f}×", value);
    case ProbeUnit::megahertz: return fmt::format("{:.0f} MHz", value);
    case ProbeUnit::cores: return fmt::format("{:.3g} {}", value, value == 1 ? "core" : "cores");
    case ProbeUnit::count: break;
  }
  return fmt::format("{:.4g}", value);
}

std::string describe_driver_model(const GpuSetup& setup) {
  const auto title = [](DriverModel model) {
    return spelt("an unknown driver model", "Linux", "WSL2", "WDDM", "TCC", "MCDM").at(static_cast<std::size_t>(model));
  };
  std::string details;
  if (setup.hardware_scheduling)
    details = fmt::format("hardware scheduling {}", *setup.hardware_scheduling ? "on" : "off");
  if (setup.pending_driver_model.value_or(setup.driver_model) != setup.driver_model)
    details += fmt::format("{}{} after a restart", details.empty() ? "" : "; ", title(*setup.pending_driver_model));
  return fmt::format("{}{}", title(setup.driver_model), details.empty() ? "" : " (" + details + ")");
}

std::string describe_hardware(const Survey& survey, int gpu) {
  const auto place = static_cast<std::size_t>(gpu);
  const GpuSetup& setup = survey.setups.at(place);
  std::string text = survey.machine.gpus.at(place).name;  // which holds any MIG profile
  text += (setup.mps ? " · MPS · " : " · ") +
          describe_driver_model({.driver_model = setup.driver_model, .hardware_scheduling = setup.hardware_scheduling});
  if (!survey.machine.cpu.empty()) text += " · " + survey.machine.cpu;
  if (survey.cpu_quota) text += " · quota " + format_value(*survey.cpu_quota, ProbeUnit::cores);
  return text;
}

std::string probe_label(const std::string& name, std::optional<int> gpu) {
  return gpu ? fmt::format("{} (GPU {})", name, *gpu) : name;
}

Culprit culprit_of(std::optional<bool> batching, std::optional<bool> copy_queue) {
  if (!batching || !copy_queue) return Culprit::inconclusive;
  if (*batching) return *copy_queue ? Culprit::both : Culprit::batching;
  return *copy_queue ? Culprit::copy_queue : Culprit::neither;
}

std::string_view describe_culprit(Culprit culprit) {
  return spelt("neither batching nor a copy queue", "batching, not a copy queue", "copy queue, not batching",
               "both batching and a copy queue", "inconclusive")
      .at(static_cast<std::size_t>(culprit));
}

std::string describe_gpus(std::vector<int> gpus) {
  std::ranges::sort(gpus);
  std::vector<std::string> runs;
  for (auto first = gpus.begin(); first != gpus.end();) {
    auto last = first;
    while (last + 1 != gpus.end() && *(last + 1) == *last + 1) ++last;
    runs.push_back(first == last ? std::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = last + 1;
  }
  return fmt::format("GPU{} {}", gpus.size() == 1 ? "" : "s", fmt::join(runs, ", "));
}

std::string probes_that(const CheckResult& result, CheckStatus status) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<int>> gpus_of;
  for (const ProbeResult& probe : result.probes) {
    if (probe.status != status) continue;
    if (!gpus_of.contains(probe.name)) names.push_back(probe.name);
    std::vector<int>& gpus = gpus_of[probe.name];
    if (probe.gpu && result.survey.machine.gpus.size() > 1) gpus.push_back(*probe.gpu);
  }
  for (std::string& name : names) {
    if (const std::vector<int>& gpus = gpus_of[name]; !gpus.empty()) name += " (" + describe_gpus(gpus) + ")";
  }
  if (names.empty()) return {};
  if (names.size() == 1) return fmt::format("{} {}s", names.front(), name_of(status));
  return fmt::format("{} and {} {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back(), name_of(status));
}

}  // namespace dispatchprobe
