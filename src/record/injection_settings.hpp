#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/enum_names.hpp"
#include "base/units.hpp"

namespace dispatchprobe::record {

// What begins and ends the capture, beside the clock.
enum class Trigger { none, profiler_api, range };
constexpr auto enum_names(Trigger /*tag*/) { return spelt("none", "profiler-api", "range"); }

enum class GraphDetail { node, whole };
constexpr auto enum_names(GraphDetail /*tag*/) { return spelt("node", "whole"); }

// Whose allocations get their call stacks. `device` stands for all that CUDA allocates.
enum class MemoryDetail { device, host, all };
constexpr auto enum_names(MemoryDetail /*tag*/) { return spelt("device", "host", "all"); }

struct CaptureOptions {
  Nanos delay = 0;  // from the program's start
  std::optional<Nanos> duration;
  Trigger trigger = Trigger::none;
  std::string range;
  GraphDetail graphs = GraphDetail::node;
  bool stacks = false;
  bool every_step = false;  // GPU records stay on all the time
  bool python_lines = true;
  std::optional<MemoryDetail> memory;

  bool may_end_before_program() const { return duration || trigger != Trigger::none; }
  bool wants_heap() const { return memory && memory != MemoryDetail::device; }
  bool wants_allocation_stacks() const { return memory && memory != MemoryDetail::host; }
};

// What `trace` tells the library in each process of its program, through the environment.
struct InjectionSettings {
  CaptureOptions capture;
  Nanos program_start = 0;   // platform::steady_time
  bool has_old_gpu = false;  // see load_cupti
  std::filesystem::path parts_folder;
  std::filesystem::path control_folder;
  std::filesystem::path heap_profiler;  // heaptrack's library, if the heap is to be recorded

  std::filesystem::path notices_file() const { return control_folder / "notices"; }
  std::filesystem::path permit_file() const { return control_folder / "permit"; }  // recording stops once it is gone
  bool is_permitted() const;

  std::map<std::string, std::string> to_environment() const;
  static std::optional<InjectionSettings> from_environment();

  // `capture` writes these settings into the control file of a process in standby, which answers in two other files.
  std::string to_request() const;
  static std::optional<InjectionSettings> from_request(const std::string& request);
  std::string standby_notices_name() const { return "dispatchprobe-notices-" + std::to_string(program_start); }
  std::string standby_part_name() const { return "dispatchprobe-part-" + std::to_string(program_start); }
};

inline constexpr const char* cuda_injection_variable = "CUDA_INJECTION64_PATH";
inline constexpr const char* nvtx_injection_variable = "NVTX_INJECTION64_PATH";

// A library that is loaded with no settings is in standby. The number is that of the exchange above.
inline constexpr const char* standby_control_name = "dispatchprobe-standby-1";
bool is_started_in_standby(std::int64_t process);  // by its variables, though CUDA may not have started
bool is_in_standby(std::int64_t process);          // and may be captured by this user

// This process's place in a job of torchrun, MPI or Slurm.
struct JobRank {
  int rank = 0;
  std::optional<int> size;
};
std::optional<JobRank> rank_from_environment();

// Only a driver that batches work puts time between a kernel's launch and its submission, and recording that time
// slows every launch.
bool wants_latency_timestamps();

}  // namespace dispatchprobe::record
