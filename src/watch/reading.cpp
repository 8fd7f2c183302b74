#include "watch/reading.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace dispatchprobe::watch {
namespace {

constexpr double nearly_always = 0.9;   // ticks and NVML's own averaging blur the last tenth
constexpr double long_core_wait = 0.2;  // a thread with a core of its own waits a few per cent at most
constexpr double sleeping_cores = 0.05;
constexpr double unit_well_used = 0.5;  // of DRAM or tensor cores, which good kernels saturate with few warps
constexpr double few_active_sms = 0.5;
constexpr double low_occupancy = 0.25;  // one slow warp in eight measures 12.5%, and full kernels about 90%

constexpr const char* trace_command = "dispatchprobe trace -- PROGRAM";
constexpr const char* kernel_log_command = "sudo dmesg | grep -i xid";

// The one with the highest figure, if that reaches `least`.
template <typename Part>
const Part* highest(const std::vector<Part>& parts, Figure Part::* figure, double least) {
  const auto top = std::ranges::max_element(parts, {}, figure);
  return top != parts.end() && (*top).*figure >= least ? &*top : nullptr;
}

GpuReading busy_reading(const GpuSample& gpu) {
  const auto reading = [&](const char* code, const char* words, Figure share, const char* command = "") {
    return GpuReading{code,
                      fmt::format("busy {}, {}", format_percent(*gpu.utilization),
                                  fmt::format(fmt::runtime(words), format_percent(*share))),
                      command};
  };
  if (gpu.tensor_active >= unit_well_used)
    return reading("busy-tensor", "with its tensor cores {} active", gpu.tensor_active);
  if (gpu.dram_throughput >= unit_well_used)
    return reading("busy-dram", "with its DRAM at {} of its peak", gpu.dram_throughput);
  if (gpu.sm_active && gpu.sm_active < few_active_sms)
    return reading("few-sms", "but only {} of its SMs are active", gpu.sm_active, trace_command);
  if (gpu.achieved_occupancy >= low_occupancy)
    return reading("busy-occupied", "and its SMs are {} occupied", gpu.achieved_occupancy);
  if (gpu.achieved_occupancy)
    return reading("low-occupancy", "but its SMs are {} occupied", gpu.achieved_occupancy, trace_command);
  return reading("busy", "which only means that some kernel was running", gpu.utilization, trace_command);
}

GpuReading idle_reading(const GpuSample& gpu, const Sample& sample) {
  std::vector<ProcessSample> users = sample.processes;
  std::erase_if(users, [&](const ProcessSample& process) { return std::ranges::count(process.gpus, gpu.index) == 0; });
  const auto reading = [&](const char* code, const std::string& evidence) {
    return GpuReading{code, joined({"idle " + format_percent(1 - *gpu.utilization), evidence}, ", "), trace_command};
  };
  if (users.empty() && gpu.process_count == 0) {
    GpuReading unused = reading("unused", "and the driver lists no compute process");
    unused.command.clear();
    return unused;
  }
  if (const auto* process = highest(users, &ProcessSample::cpu_wait, long_core_wait)) {
    return reading("idle-core-wait", fmt::format("while a thread of pid {} waits for a core {} of the time",
                                                 process->pid, format_percent(*process->cpu_wait)));
  }
  if (const auto* process = highest(users, &ProcessSample::busiest_thread, nearly_always)) {
    return reading("idle-busy-thread", fmt::format("while pid {} has one thread at {}", process->pid,
                                                   format_percent(*process->busiest_thread)));
  }
  if (const auto* disk = highest(sample.machine.disks, &DiskSample::utilization, nearly_always)) {
    return reading("idle-busy-disk",
                   fmt::format("while disk {} is busy {}", disk->name, format_percent(*disk->utilization)));
  }
  if (sample.machine.cpu >= nearly_always) {
    return reading("idle-busy-machine", "while the machine's CPU is at " + format_percent(*sample.machine.cpu));
  }
  const auto sleeps = [](const ProcessSample& process) {
    return process.cpu_cores && process.cpu_cores < sleeping_cores;
  };
  if (!users.empty() && gpu.process_count <= static_cast<double>(users.size()) && std::ranges::all_of(users, sleeps)) {
    return reading("idle-asleep", "while its processes use almost no CPU");
  }
  return reading("idle", "");
}

GpuReading reading_of_figures(const GpuSample& gpu, const Sample& sample) {
  const std::string query = fmt::format("nvidia-smi -q -i {}", gpu.index);
  switch (gpu.state) {
    case GpuState::lost: return {"lost", "lost: the driver can no longer reach it", kernel_log_command};
    case GpuState::silent: return {"silent", "the driver does not answer about it", kernel_log_command};
    case GpuState::unavailable: return {"unavailable", "the driver counts it, but refuses to open it", query};
    case GpuState::ok: break;
  }
  if (!gpu.utilization) return {"unknown", "the driver gives no utilization, as under MIG", trace_command};
  if (gpu.utilization < nearly_always) return idle_reading(gpu, sample);
  GpuReading reading = busy_reading(gpu);
  if (gpu.throttled_by.empty() || reading.code == "few-sms" || reading.code == "low-occupancy") return reading;
  return {"throttled",
          fmt::format("busy {}, with its clocks held down by {}", format_percent(*gpu.utilization), gpu.throttled_by),
          query + " -d PERFORMANCE"};
}

}  // namespace

GpuReading reading_of(const GpuSample& gpu, const Sample& sample) {
  GpuReading reading = reading_of_figures(gpu, sample);
  if (reading.command != trace_command) return reading;
  const ProcessSample* busiest = nullptr;
  for (const ProcessSample& process : sample.processes) {
    const bool can_be_captured = process.in_standby && std::ranges::count(process.gpus, gpu.index) > 0;
    if (can_be_captured && (busiest == nullptr || process.cpu_cores > busiest->cpu_cores)) busiest = &process;
  }
  if (busiest != nullptr) reading.command = fmt::format("dispatchprobe capture {}", busiest->pid);
  return reading;
}

}  // namespace dispatchprobe::watch
