#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/buffer_pool.hpp"
#include "record/cupti.hpp"
#include "record/nvtx.hpp"
#include "record/spool.hpp"
#include "record/translator.hpp"

namespace dispatchprobe::record {

// A function of the runtime or the driver, as CUPTI numbers it.
struct ApiFunction {
  CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_INVALID;
  CUpti_CallbackId id = 0;
  std::string name;  // without version or per-thread suffixes
  CallKind kind = CallKind::other;
  bool per_thread_stream = false;
};

struct SessionOptions {
  bool latency_timestamps = false;  // kernels' queued and submitted times
  bool whole_graphs = false;
  bool allocations = false;
  bool paced_buffers = false;  // sized so that a crash loses little; else large, and so asked for seldom

  // Called on entry to and exit from each function that Session::watch chose, on the calling thread.
  std::function<void(const ApiFunction&, const CUpti_CallbackData&)> on_call;
  Spool::FailureHandler on_write_failure;
};

// This process's use of CUPTI, from subscribing to the end of its part of the file. There is one at a time.
// Outside the capture it records only devices, contexts and streams.
class Session : public NvtxListener {
 public:
  // Throws CuptiUnavailable, having written nothing, or BadInput.
  Session(Cupti cupti, const std::filesystem::path& file, SessionOptions options);
  ~Session() override;

  const Cupti& cupti() const { return cupti_; }
  bool cupti_failed() const { return cupti_failed_; }

  void watch(const std::function<bool(const ApiFunction&)>& chosen, bool on = true);

  void begin_capture();  // throws CuptiUnavailable
  void end_capture();    // work that was already submitted is still recorded

  // Takes the buffers whose records are all finished. True if that left none with CUPTI.
  bool flush();

  // Takes the rest too, runs `last`, and ends the part. Returns why the file could not be written, if it could not.
  std::optional<std::string> finish(const Spool::Job& last = {});

  // For the spool's thread. What does not fit in its queue is counted as a lost record.
  void post(Spool::Job job, std::size_t bytes = 0);
  Translator& translator(store::Writer& writer);

  Nanos range_opens(const NvtxRange& range) override;
  void range_closed(NvtxRange range) override;

 private:
  static void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) noexcept;
  static void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                                   std::size_t filled) noexcept;
  static void CUPTIAPI dispatch(void* session, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data) noexcept;

  void subscribe();
  void configure();
  void release_cupti();
  std::vector<CUpti_ActivityKind> captured_kinds() const;
  void leave_out_trivial_calls();
  void note_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void note_host_function(const ApiFunction& function, const CUpti_CallbackData& call);
  void note_fatal_error(const CUpti_StateData& state);
  void close_open_ranges();
  bool post_buffer(BufferPool::Buffer buffer, std::size_t filled);
  void write_losses(store::Writer& writer);

  Cupti cupti_;
  SessionOptions options_;
  std::int64_t process_;
  std::vector<ApiFunction> functions_;  // sorted by domain, then id
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::atomic<Nanos> capture_start_ = 0;  // 0 outside the capture
  std::atomic<bool> cupti_failed_ = false;
  std::atomic<std::uint64_t> lost_records_ = 0;  // and not yet counted in the file
  std::optional<Translator> translator_;
  std::optional<Spool> spool_;
};

}  // namespace dispatchprobe::record
