#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/units.hpp"

// One look at a machine. schemas/watch.schema.json describes each field. Its text is raw: processes name themselves.
namespace dispatchprobe::watch {

using Figure = std::optional<double>;  // absent where it was not measured, which is never shown as 0

enum class GpuState { ok, lost, silent, unavailable };
constexpr auto enum_names(GpuState /*tag*/) { return spelt("ok", "lost", "silent", "unavailable"); }

// What a GPU's figures show, in a line.
struct GpuReading {
  std::string code;
  std::string text;
  std::string command;  // that would settle it; empty where nothing is left to settle
};

struct GpuSample {
  int index = 0;
  std::string uuid;
  std::string name;
  GpuState state = GpuState::ok;
  Figure utilization;
  Figure memory_used_bytes;
  Figure memory_total_bytes;
  Figure sm_clock_mhz;
  Figure memory_clock_mhz;
  Figure power_watts;
  Figure power_limit_watts;
  Figure throttled;  // 0 or 1, so that its mean is a share of the time
  std::string throttled_by;
  Figure process_count;
  Figure sm_active;  // this and the next three come from hardware counters
  Figure achieved_occupancy;
  Figure dram_throughput;
  Figure tensor_active;
  GpuReading reading;
};

struct ProcessSample {
  std::int64_t pid = 0;
  std::optional<std::int64_t> start;  // absent where only the driver knows the pid
  std::string name;
  std::vector<int> gpus;
  bool in_standby = false;  // not stored
  Figure cpu_cores;
  Figure busiest_thread;
  Figure cpu_wait;
  Figure memory_bytes;
  Figure gpu_memory_bytes;
  Figure read_bytes_per_second;
  Figure written_bytes_per_second;
};

struct DiskSample {
  std::string name;
  Figure utilization;
  Figure read_bytes_per_second;
  Figure written_bytes_per_second;
  Figure operations_per_second;
  Figure wait_ns;
  Figure queue_length;
};

struct NetworkSample {
  std::string name;
  Figure received_bytes_per_second;
  Figure sent_bytes_per_second;
};

struct MachineSample {
  std::string node;
  Figure cpu;
  Figure cores;
  Figure memory_used_bytes;
  Figure memory_total_bytes;
  std::vector<DiskSample> disks;
  std::vector<NetworkSample> networks;
};

struct Sample {
  Nanos time = 0;      // since 1970
  Nanos interval = 0;  // that its rates cover; 0 for the first, which has none
  MachineSample machine;
  std::vector<GpuSample> gpus;
  std::vector<ProcessSample> processes;
  std::vector<std::string> notes;  // what is missing, and why
};

}  // namespace dispatchprobe::watch
