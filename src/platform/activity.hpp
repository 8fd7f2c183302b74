#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

// Whether another process's threads run or sleep, read from the system's own counters. This needs no privilege, and
// never stops or signals a thread. Windows has no such counters, so there everything is absent.
namespace dispatchprobe::platform {

struct ThreadTimes {
  Nanos ran = 0;    // for a running thread it lags by up to a scheduler tick
  Nanos ready = 0;  // waiting for a core
  std::int64_t turns = 0;

  bool operator==(const ThreadTimes&) const = default;
};

// Cheap enough to read every millisecond.
class ThreadActivity {
 public:
  ThreadActivity(std::int64_t process, std::int64_t thread);

  std::optional<bool> is_asleep() const;     // absent once it has ended
  std::optional<ThreadTimes> times() const;  // absent too in sandboxes such as gVisor
  Nanos cpu_time() const;                    // in ticks of 10 ms where times() is absent
  Nanos cpu_time_of_ended_children() const;  // of its whole process, in ticks of 10 ms

 private:
  struct File {
    explicit File(std::string file_path);
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    std::string text() const;

    std::string path;
    int descriptor = -1;
  };

  File stat_;
  File schedstat_;
};

// Brings a table of every process's parent up to date. Only new processes are looked at.
void update_parents(std::map<std::int64_t, std::int64_t>& parents);

// A pid is given out again, but not with the same start.
struct ProcessIdentity {
  std::int64_t start = 0;  // on a clock of the system's
  std::string name;        // any bytes
};
std::optional<ProcessIdentity> identity_of_process(std::int64_t process);  // absent once it has ended; on Windows too

// By what a process has mapped. It is unknown for another user's, and on Windows.
enum class CudaUse { unknown, none, driver_loaded, context };
CudaUse cuda_use_of(std::int64_t process);

// Whether our pids are a container's own, so that the GPU's driver may know a process by another.
bool has_own_pids();

std::vector<std::int64_t> process_ids();
std::vector<std::int64_t> thread_ids(std::int64_t process);
std::map<std::int64_t, std::string> thread_names(std::int64_t process);
std::optional<Nanos> process_cpu_time(std::int64_t process);
Nanos own_thread_cpu_time();

}  // namespace dispatchprobe::platform
