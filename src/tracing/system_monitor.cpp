#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "gpu/nvml.hpp"
#include "platform/clock.hpp"
#include "platform/resource_usage.hpp"
#include "platform/system.hpp"
#include "platform/traced_program.hpp"
#include "store/writer.hpp"
#include "tracing/monitor.hpp"

namespace dispatchprobe::tracing {
namespace {

constexpr Nanos reading_period = 100 * millisecond;

class ReadingsFile {
 public:
  explicit ReadingsFile(const TracedProcess& process)
      : writer_(process.side_file(readings_extension)), process_(process.id) {}

  void read(const TracedProcess& process, const platform::MachineUsage& machine, const std::optional<gpu::Nvml>& nvml) {
    const Nanos now = platform::steady_time() + *process.clock_offset;
    start_ = std::exchange(end_, now);
    const platform::ProcessUsage usage = platform::process_usage(process.id);
    add_rate(Metric::process_cpu, usage.cpu_seconds);
    add_rate(Metric::process_disk_read, usage.bytes_read);
    add_rate(Metric::process_disk_write, usage.bytes_written);
    add(Metric::process_memory, usage.resident_bytes);
    add_rate(Metric::machine_cpu, machine.busy_seconds);
    add_rate(Metric::machine_disk_read, machine.bytes_read);
    add_rate(Metric::machine_disk_write, machine.bytes_written);
    add(Metric::machine_memory_available, std::optional<double>(platform::available_memory()));

    std::optional<double> longest_wait;
    for (const std::int64_t thread : process.threads) {
      longest_wait =
          std::max(longest_wait, rate(waits_[thread], platform::seconds_waited_for_core(process.id, thread)));
    }
    add(Metric::process_cpu_wait, longest_wait);

    for (const auto& [device, uuid] : process.gpu_uuids) {
      if (!nvml) break;
      for (const auto& [metric, value] : nvml->read(uuid)) add(metric, value, device);
    }
  }

  void close() { writer_.end_part(); }

 private:
  std::optional<double> rate(std::optional<double>& before, std::optional<double> count) const {
    const auto earlier = std::exchange(before, count);
    if (!earlier || !count) return std::nullopt;
    return (*count - *earlier) * second / static_cast<double>(end_ - start_);
  }

  void add_rate(Metric metric, std::optional<double> count) { add(metric, rate(counts_[metric], count)); }

  void add(Metric metric, std::optional<double> value, int device = 0) {
    if (!value) return;
    const Nanos start = start_ != 0 ? start_ : end_;
    writer_.add(ReadingRecord{start, end_, within_range(metric, *value), process_, device, metric});
  }

  store::Writer writer_;
  std::int64_t process_;
  Nanos start_ = 0;
  Nanos end_ = 0;
  std::map<Metric, std::optional<double>> counts_;
  std::map<std::int64_t, std::optional<double>> waits_;  // by thread
};

}  // namespace

double within_range(Metric metric, double value) {
  const bool is_share = metric == Metric::machine_cpu || metric == Metric::process_cpu_wait;
  return is_share ? std::clamp(value, 0.0, 1.0) : value;
}

void monitor_system(Monitor& monitor) {
  std::vector<TracedProcess> processes;
  std::map<std::filesystem::path, ReadingsFile> files;  // by part
  std::optional<gpu::Nvml> nvml;
  bool tried_nvml = false;
  while (monitor.pause(reading_period)) {
    processes = monitor.take_news().value_or(processes);
    std::optional<platform::MachineUsage> machine;
    for (const TracedProcess& process : processes) {
      if (!process.is_capturing() || !platform::is_running(process.id)) {
        if (auto done = files.extract(process.part)) done.mapped().close();
        continue;
      }
      if (!machine) machine = platform::machine_usage();
      // Not sooner: starting it beside CUDA would slow both.
      if (!process.gpu_uuids.empty() && !std::exchange(tried_nvml, true)) nvml = gpu::Nvml::load();
      files.try_emplace(process.part, process).first->second.read(process, *machine, nvml);
    }
  }
  for (auto& [part, file] : files) file.close();
}

}  // namespace dispatchprobe::tracing
