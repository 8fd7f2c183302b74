#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/units.hpp"
#include "model/machine.hpp"

// What `check` finds. schemas/check.schema.json describes it as JSON.
namespace dispatchprobe {

inline constexpr std::string_view check_schema = "dispatchprobe.check/1";

enum class CheckStatus { pass, skipped, warn, fail };  // for a probe, from best to worst
constexpr auto enum_names(CheckStatus /*tag*/) { return spelt("pass", "skipped", "warn", "fail"); }

enum class ProbeUnit { count, ns, bytes_per_second, share, factor, megahertz, cores };
constexpr auto enum_names(ProbeUnit /*tag*/) {
  return spelt("count", "ns", "bytes/s", "share", "factor", "MHz", "cores");
}

// What a worker measured, before anything is made of it.
struct Measurement {
  std::optional<double> value;
  double noise = 0;  // the spread of the samples behind the value, as a share of it
  std::map<std::string, double> evidence;
  std::string lack;  // why it cannot be measured here
};

// How a GPU is attached and shared. Unknown text is empty.
struct GpuSetup {
  std::string uuid;
  std::string pci_address;
  std::string mig_profile;  // 1g.10gb
  bool mps = false;
  DriverModel driver_model = DriverModel::unknown;
  std::optional<DriverModel> pending_driver_model;  // what a restart will bring
  std::optional<bool> hardware_scheduling;          // under WDDM
  std::optional<bool> drives_display;

  // There NVML lists desktop programs, some 30 of them, as compute processes. WSL2 runs on the same driver.
  bool has_desktop_in_process_list() const {
    return driver_model == DriverModel::wddm || driver_model == DriverModel::wsl2;
  }
};

// All that is known without making a context.
struct Survey {
  Machine machine;                  // its GPUs are numbered from 0, in order
  std::vector<GpuSetup> setups;     // one for each of the machine's GPUs
  std::optional<double> cpu_quota;  // in cores
};

struct ProbeResult {
  std::string name;
  std::optional<int> gpu;  // absent for a probe of the host
  CheckStatus status = CheckStatus::skipped;
  ProbeUnit unit = ProbeUnit::count;
  Measurement measured;
  std::optional<double> baseline;
  std::string summary;
  std::string remedy;
};

// What keeps streams from overlapping.
enum class Culprit { neither, batching, copy_queue, both, inconclusive };
constexpr auto enum_names(Culprit /*tag*/) {
  return spelt("neither", "batching", "copy-queue", "both", "inconclusive");
}

struct DriverVerdict {
  int gpu = 0;
  Culprit culprit = Culprit::inconclusive;
  std::string summary;
  std::string remedy;
};

struct CheckResult {
  CheckStatus status = CheckStatus::fail;
  std::string node;
  std::int64_t time = 0;  // seconds since 1970, UTC
  Nanos duration_ns = 0;
  Survey survey;
  std::vector<ProbeResult> probes;
  std::vector<DriverVerdict> verdicts;
  std::vector<std::string> notes;
  std::string error;  // what kept it from finishing

  const ProbeResult* find(std::string_view name, std::optional<int> gpu) const;
  std::vector<int> checked_gpus() const;
};

}  // namespace dispatchprobe
