#include "watch/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "base/text.hpp"
#include "base/utc.hpp"
#include "report/figures.hpp"

namespace dispatchprobe::watch {
namespace {

using enum Quantity;

constexpr auto gpu_figures = std::to_array<FigureOf<GpuSample>>({
    {{"utilization", "busy", share}, &GpuSample::utilization},
    {{"memory_used_bytes", "memory", bytes}, &GpuSample::memory_used_bytes, &GpuSample::memory_total_bytes},
    {{"sm_clock_mhz", "SM clock", megahertz}, &GpuSample::sm_clock_mhz},
    {{"memory_clock_mhz", "memory clock", megahertz}, &GpuSample::memory_clock_mhz},
    {{"power_watts", "power", watts}, &GpuSample::power_watts, &GpuSample::power_limit_watts},
    {{"throttled", "throttled", yes_or_no}, &GpuSample::throttled},
    {{"sm_active", "active SMs", share, Listed::if_measured}, &GpuSample::sm_active},
    {{"achieved_occupancy", "occupancy", share, Listed::if_measured}, &GpuSample::achieved_occupancy},
    {{"dram_throughput", "DRAM", share, Listed::if_measured}, &GpuSample::dram_throughput},
    {{"tensor_active", "tensor cores", share, Listed::if_measured}, &GpuSample::tensor_active},
    {{"memory_total_bytes", "total memory", bytes, Listed::never}, &GpuSample::memory_total_bytes},
    {{"power_limit_watts", "power limit", watts, Listed::never}, &GpuSample::power_limit_watts},
    {{"process_count", "compute processes", count, Listed::never}, &GpuSample::process_count},
});

constexpr auto process_figures = std::to_array<FigureOf<ProcessSample>>({
    {{"cpu_cores", "CPU", cores}, &ProcessSample::cpu_cores},
    {{"gpu_memory_bytes", "GPU memory", bytes}, &ProcessSample::gpu_memory_bytes},
    {{"busiest_thread", "top thread", share}, &ProcessSample::busiest_thread},
    {{"memory_bytes", "memory", bytes}, &ProcessSample::memory_bytes},
    {{"cpu_wait", "wait for core", share}, &ProcessSample::cpu_wait},
    {{"read_bytes_per_second", "disk read", bytes_per_second}, &ProcessSample::read_bytes_per_second},
    {{"written_bytes_per_second", "disk write", bytes_per_second}, &ProcessSample::written_bytes_per_second},
});

constexpr auto machine_figures = std::to_array<FigureOf<MachineSample>>({
    {{"cpu", "CPU", share}, &MachineSample::cpu},
    {{"memory_used_bytes", "memory", bytes}, &MachineSample::memory_used_bytes, &MachineSample::memory_total_bytes},
    {{"cores", "cores", count, Listed::never}, &MachineSample::cores},
    {{"memory_total_bytes", "total memory", bytes, Listed::never}, &MachineSample::memory_total_bytes},
});

constexpr auto disk_figures = std::to_array<FigureOf<DiskSample>>({
    {{"utilization", "busy", share}, &DiskSample::utilization},
    {{"operations_per_second", "operations/s", count}, &DiskSample::operations_per_second},
    {{"read_bytes_per_second", "read", bytes_per_second}, &DiskSample::read_bytes_per_second},
    {{"written_bytes_per_second", "write", bytes_per_second}, &DiskSample::written_bytes_per_second},
    {{"wait_ns", "wait", nanoseconds}, &DiskSample::wait_ns},
    {{"queue_length", "queue", count}, &DiskSample::queue_length},
});

constexpr auto network_figures = std::to_array<FigureOf<NetworkSample>>({
    {{"received_bytes_per_second", "receive", bytes_per_second}, &NetworkSample::received_bytes_per_second},
    {{"sent_bytes_per_second", "send", bytes_per_second}, &NetworkSample::sent_bytes_per_second},
});

template <typename Part>
Subject subject_of(const Part& part, SubjectKind kind, const std::string& id, const std::string& name = {}) {
  Subject subject{.kind = kind, .id = id, .name = name, .key = fmt::format("{} {}", name_of(kind), id)};
  for (const auto& [figure, value, capacity] : figures_of(part)) {
    subject.figures.push_back({&figure, part.*value,
                               capacity            ? part.*capacity
                               : figure.is_share() ? Figure(1)
                                                   : Figure()});
  }
  return subject;
}

std::string if_known(Figure value, Quantity quantity) { return value ? format_figure(value, quantity) : ""; }

std::string remark_on(const ProcessSample& process) {
  std::vector<std::string> gpus;
  gpus.reserve(process.gpus.size());
  for (const int gpu : process.gpus) gpus.push_back(std::to_string(gpu));
  return joined({gpus.empty() ? "" : "on GPU " + joined(gpus, ", "), process.start ? "" : "not visible here"}, " · ");
}

}  // namespace

std::span<const FigureOf<GpuSample>> figures_of(const GpuSample& /*tag*/) { return gpu_figures; }
std::span<const FigureOf<ProcessSample>> figures_of(const ProcessSample& /*tag*/) { return process_figures; }
std::span<const FigureOf<MachineSample>> figures_of(const MachineSample& /*tag*/) { return machine_figures; }
std::span<const FigureOf<DiskSample>> figures_of(const DiskSample& /*tag*/) { return disk_figures; }
std::span<const FigureOf<NetworkSample>> figures_of(const NetworkSample& /*tag*/) { return network_figures; }

std::string Subject::title() const {
  if (kind == SubjectKind::gpu) return "GPU " + id;
  if (kind == SubjectKind::process) return name.empty() ? "pid " + id : fmt::format("pid {} ({})", id, name);
  return joined({std::string(name_of(kind)), id}, " ");
}

std::vector<Subject> subjects_of(const Sample& sample) {
  std::vector<Subject> subjects;
  for (const GpuSample& gpu : sample.gpus) {
    Subject& subject = subjects.emplace_back(subject_of(gpu, SubjectKind::gpu, std::to_string(gpu.index), gpu.name));
    subject.remark =
        joined({gpu.name, if_known(gpu.memory_total_bytes, bytes), if_known(gpu.power_limit_watts, watts)}, " · ");
    subject.reading = gpu.reading;
  }
  for (const ProcessSample& process : sample.processes) {
    Subject& subject =
        subjects.emplace_back(subject_of(process, SubjectKind::process, std::to_string(process.pid), process.name));
    subject.key += fmt::format(" {}", process.start.value_or(-1));
    subject.remark = remark_on(process);
  }
  const MachineSample& machine = sample.machine;
  subjects.emplace_back(subject_of(machine, SubjectKind::machine, "", machine.node)).remark = joined(
      {machine.cores ? counted(std::llround(*machine.cores), "core") : "", if_known(machine.memory_total_bytes, bytes)},
      " · ");
  for (const DiskSample& disk : machine.disks) subjects.push_back(subject_of(disk, SubjectKind::disk, disk.name));
  for (const NetworkSample& device : machine.networks)
    subjects.push_back(subject_of(device, SubjectKind::network, device.name));
  return subjects;
}

std::string format_figure(Figure value, Quantity quantity) {
  if (!value) return "n/a";
  switch (quantity) {
    case yes_or_no:
      if (*value == 0 || *value == 1) return *value == 0 ? "no" : "yes";
      [[fallthrough]];
    case share: return format_percent(*value);
    case cores: return fmt::format("{:.2f} cores", *value);
    case bytes: return format_size(std::llround(*value));
    case bytes_per_second: return format_size(std::llround(*value)) + "/s";
    case megahertz: return fmt::format("{:.0f} MHz", *value);
    case watts: return fmt::format("{:.0f} W", *value);
    case nanoseconds: return format_duration(std::llround(*value));
    case count: break;
  }
  return format_average(*value);
}

std::string list_figures(const Subject& subject) {
  std::vector<std::string> parts;
  for (const Measured& figure : subject.figures) {
    if (figure.is_listed())
      parts.push_back(fmt::format("{} {}", figure.kind->label, format_figure(figure.value, figure.kind->quantity)));
  }
  return joined(parts, ", ");
}

std::string sparkline(std::span<const Figure> values, Figure capacity) {
  double top = capacity.value_or(0);
  for (const Figure& value : values) top = std::max(top, value.value_or(0));
  std::string bars;
  for (const Figure& value : values) bars += value ? report::bar_of_height(top > 0 ? *value / top : 0) : " ";
  return bars;
}

std::string format_sample_time(Nanos time) {
  std::string text = format_utc(time / second);
  return text.insert(text.size() - 1, fmt::format(".{:03}", time % second / millisecond));
}

std::optional<Nanos> parse_sample_time(const std::string& text) {
  constexpr std::int64_t latest_second = 9'000'000'000;  // in 2255: later ones do not fit
  const auto seconds = parse_utc(text);
  if (!seconds || *seconds < 0 || *seconds > latest_second) return std::nullopt;
  const std::size_t point = text.find('.');
  const double fraction = point == std::string::npos ? 0 : std::strtod(&text[point], nullptr);
  return *seconds * second + std::llround(fraction * 1000) * millisecond;
}

}  // namespace dispatchprobe::watch
