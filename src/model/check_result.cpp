#include "model/check_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

namespace dispatchprobe {

std::string format_value(double value, ProbeUnit unit) {
  switch (unit) {
    case ProbeUnit::ns: return format_duration(std::llround(std::clamp(value, 0.0, 1e18)));
    case ProbeUnit::bytes_per_second: return fmt::format("{:.{}f} GB/s", value / 1e9, value < 1e9 ? 2 : 1);
    case ProbeUnit::share: return fmt::format("{:.0f}%", 100 * value);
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

std::vector<int> CheckResult::checked_gpus() const {
  std::vector<int> gpus;
  for (const ProbeResult& probe : probes) {
    if (probe.gpu && std::ranges::find(gpus, *probe.gpu) == gpus.end()) gpus.push_back(*probe.gpu);
  }
  return gpus;
}

const ProbeResult* CheckResult::find(std::string_view name, std::optional<int> gpu) const {
  const auto found =
      std::ranges::find_if(probes, [&](const ProbeResult& probe) { return probe.gpu == gpu && probe.name == name; });
  return found == probes.end() ? nullptr : &*found;
}

std::string format_utc(std::int64_t seconds) {
  const std::chrono::sys_seconds time{std::chrono::seconds(seconds)};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

std::optional<std::int64_t> parse_utc(const std::string& text) {
  int year = 0;
  int month = 0;
  int day = 0;
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  constexpr std::size_t date_length = 10;
  constexpr std::size_t length_to_seconds = 19;
  if (text.size() <= length_to_seconds) return std::nullopt;
  const std::string local = text.substr(0, length_to_seconds).replace(date_length, 1, "T") + "Z";
  if (std::sscanf(local.c_str(), "%4d-%2d-%2dT%2d:%2d:%2d", &year, &month, &day, &hours, &minutes, &seconds) != 6)
    return std::nullopt;
  const std::chrono::sys_seconds midnight = std::chrono::sys_days(std::chrono::year(year) / month / day);
  const std::int64_t time = midnight.time_since_epoch().count() + (hours * 60 + minutes) * 60 + seconds;
  if (format_utc(time) != local) return std::nullopt;  // such as a 13th month

  std::string zone = text.substr(std::min(text.find_first_not_of(".0123456789", length_to_seconds), text.size()));
  if (zone == "Z") return time;
  std::erase(zone, ':');
  if (zone.size() != 5 || (zone[0] != '+' && zone[0] != '-') ||
      zone.find_first_not_of("0123456789", 1) != std::string::npos)
    return std::nullopt;
  const int offset = std::stoi(zone);
  return time - (offset / 100 * 60 + offset % 100) * 60;
}

std::int64_t seconds_since_1970() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()).time_since_epoch().count();
}

}  // namespace dispatchprobe
