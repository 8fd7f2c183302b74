#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "record/notices.hpp"

namespace dispatchprobe::tracing {

// A process of the program that has started CUDA.
struct TracedProcess {
  std::int64_t id = 0;
  std::string name;
  std::optional<int> rank;
  std::string framework;
  std::filesystem::path cupti;
  std::filesystem::path part;         // empty if it could not be traced
  std::optional<Nanos> clock_offset;  // the tracer's clock less platform::steady_time; set once it captures
  std::map<int, std::string> gpu_uuids;
  std::set<std::int64_t> threads;  // its first, and those that submit work
  std::filesystem::path heap_log;  // what heaptrack writes, from heap_start on, by platform::steady_time
  Nanos heap_start = 0;
  std::int64_t driver_launch_percent = 0;
  bool submitted = false;  // any work, during the capture
  bool finished = false;
  bool came_to_set_end = false;  // by --duration or a trigger

  bool is_capturing() const { return clock_offset && !finished; }

  // A file of ours about this process, which joins its part in the recording. It is hidden, or `analyze` would take
  // it for another process in the folder that a killed `trace` leaves.
  std::filesystem::path side_file(const char* extension) const {
    return part.parent_path() / ("." + part.stem().string() + extension);
  }
};

// What the program's processes have told us.
class Roster {
 public:
  explicit Roster(const std::filesystem::path& notices_file) : notices_(notices_file) {}

  bool update();  // true if anything was new

  const std::vector<TracedProcess>& processes() const { return processes_; }
  const std::vector<std::string>& troubles() const { return troubles_; }
  bool has_nested_trace() const { return has_nested_trace_; }

  // Some capture has come to its set end, no other is under way, and those yet to begin have had their chance.
  bool capture_is_over() const;

  bool any_still_writes() const;

 private:
  void take(const record::Notice& notice);

  record::NoticeReader notices_;
  std::vector<TracedProcess> processes_;
  std::vector<std::string> troubles_;
  bool has_nested_trace_ = false;
  std::optional<Nanos> last_set_end_;  // platform::steady_time
};

}  // namespace dispatchprobe::tracing
