#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string_view>

#include "record/inject/call_stacks.hpp"
#include "record/inject/heap_profiler.hpp"
#include "record/inject/loaded_driver.hpp"
#include "record/inject/stretch_timer.hpp"
#include "record/injection_settings.hpp"
#include "record/notices.hpp"
#include "record/published.hpp"
#include "record/python/python_lines.hpp"
#include "record/session.hpp"

namespace dispatchprobe::record {

// Where a capture goes.
struct Outlet {
  std::function<std::filesystem::path()> notices;  // empty once they are out of reach
  std::filesystem::path part;
  std::function<bool()> is_wanted;  // recording stops once it is not
  bool attaches_late = false;       // to a program that is under way
  std::function<void()> on_cupti_loaded;
};

// One capture of this process: when it begins and ends, and what the command is told about it. If tracing cannot start
// it says why, and does nothing more.
class Injection : public NvtxListener {
 public:
  Injection(InjectionSettings settings, Outlet outlet);
  ~Injection() override { listen_to_nvtx(nullptr); }

  // For a thread of ours. Returns when the capture is over, and only then may this be destroyed.
  void supervise();

  // A signal handler may call these, so they only set flags for our own thread, and wait for it a limited time.
  void finish_at_exit();
  void seal_before_exec();
  void resume_after_exec();

  Nanos range_opens(const NvtxRange& range) override;
  void range_closed(NvtxRange range) override;

 private:
  enum class Phase { waiting, beginning, capturing, ending, finished };
  enum class Ending { none, as_set, exit, abandoned };

  void open_session();
  void find_python();
  void on_call(const ApiFunction& function, const CUpti_CallbackData& call);
  bool delay_has_passed() const;
  bool begin_capture();
  void end_capture();
  void request(Ending ending);
  void notify_capturing() const;

  // These run on that thread.
  Ending await_ending();
  void time_a_stretch(const Sightings& seen);
  void describe_gpus();
  void drain(Nanos patience);
  void wait_out_exec();
  void finish(Ending ending);

  // These run on the spool's.
  void report_sightings(store::Writer& writer, const Translator& translator);
  void report_last_sightings(store::Writer& writer, const Translator& translator);

  void notify(NoticeKind kind, std::int64_t number, std::string_view text = {}) const;
  void report_trouble(std::string_view warning) const;

  InjectionSettings settings_;
  Outlet outlet_;
  std::int64_t process_;
  std::atomic<Phase> phase_ = Phase::waiting;
  std::optional<LoadedDriver> driver_;
  std::optional<CallStacks> stacks_;
  HeapProfiler heap_;
  std::optional<PythonLines> python_;
  std::optional<Session> session_;
  std::atomic<Ending> ending_ = Ending::none;  // the first that was asked for
  std::atomic<bool> exiting_ = false;          // whichever that was
  std::atomic<int> execs_under_way_ = 0;
  std::atomic<bool> sealed_ = false;
  std::atomic<bool> driver_ready_ = false;        // it has made a context
  std::atomic<Nanos> capture_began_ = 0;          // platform::steady_time
  std::atomic<std::uint64_t> trigger_range_ = 0;  // its serial

  StretchTimer stretch_timer_;
  bool in_stretch_ = false;
  Sightings reported_;
  bool gpus_described_ = false;
};

}  // namespace dispatchprobe::record
