#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "measure/counters/counter_sampler.hpp"
#include "store/writer.hpp"
#include "tracing/monitor.hpp"

namespace dispatchprobe::tracing {

inline constexpr const char* counters_extension = ".counters";

// Samples the counters of the GPUs that the program uses, into a side file for each process.
class CounterMonitor {
 public:
  // Construct it before the program starts. A machine's only GPU is sampled from then on, so that a short program or
  // capture is not missed; one of several, from when the program has made a context on it.
  explicit CounterMonitor(Nanos interval);

  void work(Monitor& monitor);
  const std::vector<std::string>& warnings() const { return warnings_; }  // once the work has ended

 private:
  struct Source {
    std::size_t own_processes = 0;  // the most of late, since NVML still lists one that has just ended
    Nanos counted_at = 0;
    std::unique_ptr<measure::CounterSampler> sampler;  // null once it has refused
    std::deque<CounterSample> recent;
  };
  struct SideFile {
    explicit SideFile(const TracedProcess& process) : writer(process.side_file(counters_extension)) {}

    store::Writer writer;
    std::map<int, Nanos> written_until;  // by device
    bool ended = false;
  };

  void open(const std::string& uuid, const TracedProcess& user);
  void poll(const std::string& uuid, Source& source, const std::vector<TracedProcess>& processes, bool last);
  void write(const TracedProcess& process, bool last);
  void warn(const std::string& warning);

  Nanos interval_;
  std::map<std::string, Source> sources_;            // by UUID
  std::map<std::filesystem::path, SideFile> files_;  // by part
  std::optional<std::string> early_refusal_;         // one that no process can change
  std::vector<std::string> warnings_;
};

}  // namespace dispatchprobe::tracing
