#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "model/report.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::test {

constexpr Nanos operator""_us(unsigned long long count) { return static_cast<Nanos>(count) * microsecond; }
constexpr Nanos operator""_ms(unsigned long long count) { return static_cast<Nanos>(count) * millisecond; }

struct Launch {
  std::string name = "work";
  std::uint32_t blocks = 1056;  // fills the made-up GPU
  std::uint32_t threads = 256;
  std::uint32_t registers = 32;
  std::uint32_t shared_bytes = 0;
  std::string call = "cudaLaunchKernel";
  Nanos call_time = 4_us;
  Nanos delay = 0;  // beyond its constraints
};

// Writes the trace that a host program would leave on a made-up GPU, so that a fault and its fix can both be "run".
// It shares no code with the replay. Streams are numbered from 1; 0 is the legacy default stream.
class Program {
 public:
  struct Hardware {
    Index compute_channels = 32;
    Index copy_channels = 32;  // a direction
    bool blocking_streams = false;
    bool names_channels = true;
    bool names_arguments = true;  // of syncs, event records and waits
  };
  Program() : Program(Hardware{}) {}
  explicit Program(Hardware hardware);

  Trace& trace() { return trace_; }
  Nanos now() const { return now_; }

  void host(Nanos time) { now_ += time; }
  // Asleep, while the rest of the program keeps this many cores busy.
  void sleep(Nanos time, float others_busy = 0);
  void switch_to_thread(Index thread);
  Call& call(std::string_view name, Nanos time);
  void range(std::string_view name, const std::function<void()>& body, RangeKind kind = RangeKind::annotation);

  Operation& kernel(Index stream, Nanos time, const Launch& launch = {});
  void graph(Index stream, int nodes, Nanos time, Nanos between = 100);
  void upload(Index stream, std::uint64_t bytes, MemoryKind memory = MemoryKind::pinned);
  void download(Index stream, std::uint64_t bytes, MemoryKind memory = MemoryKind::pinned);
  void memset(Index stream);
  void host_function(Index stream, Nanos time);
  // Work that leaves no record.
  void hidden_work(Index stream, Nanos time) { stream_free_[stream] += time; }

  Index record_event(Index stream);
  void wait_event(Index stream, Index event);
  void sync(Index stream);
  void sync_event(Index event);
  void sync_device();
  void poll(Index stream);
  void release();

  // Runs the body in ranges named "pass", each ending in a sync.
  Program& passes(int count, const std::function<void(Program&)>& body);
  // Makes it a synthetic run, whose untraced passes took as long as these did.
  Program& with_trials(std::vector<Trial> others);
  Nanos pass_time() const { return pass_time_; }

  Trace finish() const;
  Report report() const;

 private:
  NameId intern(std::string_view name);
  Operation& place(Operation operation, Index stream, Nanos time, Nanos earliest);
  void copy(Index stream, std::uint64_t bytes, MemoryKind memory, CopyDirection direction);
  Call& wait_until(std::string_view name, Nanos time);
  Nanos all_done() const;

  Hardware hardware_;
  Trace trace_;
  Nanos now_ = 0;
  Nanos pass_time_ = 0;
  Index thread_ = 0;
  std::map<Index, Nanos> stream_free_;
  std::map<Index, Nanos> channel_free_;
  std::map<Index, Nanos> event_done_;
  std::map<CopyDirection, Nanos> engine_free_;
  Nanos sms_free_ = 0;
};

Launch few_blocks(std::uint32_t blocks = 4);

// Null where the report lacks it.
const Finding* find(const Report& report, std::string_view code);
std::vector<std::string> problems(const Report& report);
// The share of the window that the ledger gives this cause.
double booked(const Report& report, Cause cause);
std::int64_t number(const Finding& finding, std::string_view evidence_key);

}  // namespace dispatchprobe::test
