#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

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

std::map<std::int64_t, std::string> thread_names(std::int64_t process);
std::optional<Nanos> process_cpu_time(std::int64_t process);
Nanos own_thread_cpu_time();

}  // namespace dispatchprobe::platform
