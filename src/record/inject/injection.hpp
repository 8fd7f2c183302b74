#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string_view>

#include "record/inject/call_stacks.hpp"
#include "record/inject/loaded_driver.hpp"
#include "record/injection_settings.hpp"
#include "record/notices.hpp"
#include "record/session.hpp"

namespace dispatchprobe::record {

// One traced process: when its capture begins and ends, and what `trace` is told about it. It must never be
// destroyed. If tracing cannot start it says why, and does nothing more.
class Injection : public NvtxListener {
 public:
  explicit Injection(InjectionSettings settings);

  void finish_at_exit();

  Nanos range_opens(const NvtxRange& range) override;
  void range_closed(NvtxRange range) override;

 private:
  enum class Phase { waiting, beginning, capturing, ending, finished };
  enum class Ending { none, as_set, exit, abandoned };

  void open_session();
  void on_call(const ApiFunction& function, const CUpti_CallbackData& call);
  bool delay_has_passed() const;
  bool begin_capture();
  void end_capture();
  void request(Ending ending);

  // These run on a thread of ours.
  void supervise();
  Ending await_ending();
  void describe_gpus();
  void finish(Ending ending);

  // This runs on the spool's.
  void report_sightings(store::Writer& writer);

  void notify(NoticeKind kind, std::int64_t number, std::string_view text = {}) const;
  void report_trouble(std::string_view warning) const;

  InjectionSettings settings_;
  std::optional<LoadedDriver> driver_;
  std::optional<CallStacks> stacks_;
  std::optional<Session> session_;
  std::atomic<Phase> phase_ = Phase::waiting;
  std::atomic<bool> driver_ready_ = false;        // it has made a context
  std::atomic<Nanos> capture_began_ = 0;          // platform::steady_time
  std::atomic<std::uint64_t> trigger_range_ = 0;  // its serial

  std::mutex mutex_;
  std::condition_variable changed_;
  Ending ending_ = Ending::none;

  Sightings reported_;
  bool gpus_described_ = false;
};

}  // namespace dispatchprobe::record
