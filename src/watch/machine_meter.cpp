#include "watch/machine_meter.hpp"

#include <thread>

#include "platform/placement.hpp"
#include "platform/resource_usage.hpp"
#include "platform/system.hpp"
#include "watch/rates.hpp"

namespace dispatchprobe::watch {
namespace {

DiskSample disk_between(const std::string& name, const platform::DiskUsage& before, const platform::DiskUsage& after,
                        Nanos elapsed) {
  DiskSample disk{.name = name,
                  .utilization = share_of_time(before.busy_seconds, after.busy_seconds, elapsed),
                  .read_bytes_per_second = growth(before.bytes_read, after.bytes_read, elapsed),
                  .written_bytes_per_second = growth(before.bytes_written, after.bytes_written, elapsed),
                  .operations_per_second = growth(before.operations, after.operations, elapsed),
                  .queue_length = growth(before.queued_seconds, after.queued_seconds, elapsed)};
  const Figure waited = growth(before.operation_seconds, after.operation_seconds, elapsed);
  if (waited && disk.operations_per_second > 0) disk.wait_ns = *waited / *disk.operations_per_second * second;
  return disk;
}

NetworkSample network_between(const std::string& name, const platform::NetworkUsage& before,
                              const platform::NetworkUsage& after, Nanos elapsed) {
  return {name, growth(before.bytes_received, after.bytes_received, elapsed),
          growth(before.bytes_sent, after.bytes_sent, elapsed)};
}

}  // namespace

MachineTotals machine_totals() {
  return {platform::machine_usage().busy_seconds, platform::disk_usage(), platform::network_usage()};
}

MachineSample machine_between(const MachineTotals& before, const MachineTotals& after, Nanos elapsed) {
  MachineSample machine{.node = platform::host_name(),
                        .cpu = share_of_time(before.busy_seconds, after.busy_seconds, elapsed),
                        .memory_total_bytes = platform::installed_memory()};
  static const unsigned cores = std::thread::hardware_concurrency();
  if (cores > 0) machine.cores = cores;
  if (const auto available = platform::available_memory(); available && machine.memory_total_bytes) {
    machine.memory_used_bytes = std::max(0.0, *machine.memory_total_bytes - static_cast<double>(*available));
  }
  for (const auto& [name, usage] : after.disks) {
    machine.disks.push_back(before.disks.contains(name) ? disk_between(name, before.disks.at(name), usage, elapsed)
                                                        : DiskSample{name});
  }
  for (const auto& [name, usage] : after.networks) {
    machine.networks.push_back(before.networks.contains(name)
                                   ? network_between(name, before.networks.at(name), usage, elapsed)
                                   : NetworkSample{name});
  }
  return machine;
}

}  // namespace dispatchprobe::watch
