#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "record/api_functions.hpp"
#include "record/collector.hpp"
#include "record/cupti.hpp"
#include "record/nvtx.hpp"

namespace dispatchprobe::record {

struct SessionOptions {
  bool latency_timestamps = false;  // kernels' queued and submitted times, where this CUPTI gives them safely
  bool whole_graphs = false;
  bool allocations = false;
  bool paced_buffers = false;       // sized so that a crash loses little; else large, and so asked for seldom
  bool captures_from_init = false;  // begin_capture is called inside cuInit
  bool attaches_late = false;       // the program has contexts and streams already

  // Called on entry to and exit from each function that Session::watch chose, on the calling thread.
  std::function<void(const ApiFunction&, const CUpti_CallbackData&)> on_call;
  Spool::FailureHandler on_write_failure;
};

// This process's subscription to CUPTI, and what is switched on in it. There is one at a time. Outside the capture it
// records only devices, contexts and streams.
class Session : public NvtxListener {
 public:
  // Throws CuptiUnavailable, having written nothing, or BadInput.
  Session(Cupti cupti, const std::filesystem::path& file, SessionOptions options);
  ~Session() override;

  const Cupti& cupti() const { return cupti_; }
  Collector& collector() { return *collector_; }

  void watch(const std::function<bool(const ApiFunction&)>& chosen, bool on = true);

  void begin_capture();  // throws CuptiUnavailable
  void end_capture();    // work that was already submitted is still recorded
  void switch_off();     // so that a program which runs on pays as little as it can

  // Calls are recorded all the while, but not the work that they issue. `thread` is any of the program's.
  bool can_suspend() const { return cupti_.version >= cupti_13_0_1 && !options_.whole_graphs; }
  void suspend_gpu_records(bool suspended, std::int64_t thread);

  // For work that has all finished. Returns why the file could not be written, if it could not.
  std::optional<std::string> finish();

  // Stores them as ending now, as they would if the process did.
  void cut_open_ranges();

  Nanos range_opens(const NvtxRange& range) override;
  void range_closed(NvtxRange range) override;

 private:
  static void CUPTIAPI dispatch(void* user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data) noexcept;

  void subscribe();
  void configure();
  void unsubscribe();
  bool has_harmless_event_records() const;
  bool needs_arguments(const ApiFunction& function) const;
  std::vector<CUpti_ActivityKind> captured_kinds() const;
  void record_calls(bool on);
  void between_calls(const std::function<void()>& switch_kinds);
  void end_suspension();
  void record_paging();
  void note_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void note_fatal_error(const CUpti_StateData& state);

  Cupti cupti_;
  SessionOptions options_;
  std::int64_t process_;
  std::vector<ApiFunction> functions_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::atomic<Nanos> capture_start_ = 0;  // 0 outside the capture
  std::mutex switching_;                  // keeps a suspension from outliving the capture
  std::optional<OverheadRecord> suspension_;
  std::mutex watching_;
  std::map<const ApiFunction*, bool> watched_;
  std::atomic<bool> holds_work_ = false;
  std::atomic<bool> uses_managed_memory_ = false;
  std::atomic<bool> records_paging_ = false;
  std::optional<Collector> collector_;
};

}  // namespace dispatchprobe::record
