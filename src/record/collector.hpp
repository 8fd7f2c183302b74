#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "record/buffer_desk.hpp"
#include "record/spool.hpp"
#include "record/translator.hpp"

namespace dispatchprobe::record {

// Gets CUPTI's records into this process's part of the file, and says there what was lost on the way.
class Collector {
 public:
  using Job = std::function<void(store::Writer&, Translator&)>;  // runs on the spool's thread

  // Buffers that are not paced are large, and so asked for seldom. Throws BadInput.
  Collector(const Cupti& cupti, const std::filesystem::path& file, bool paced_buffers,
            Spool::FailureHandler on_write_failure);
  ~Collector();

  // What does not fit in the spool's queue is counted as a lost record.
  void post(Spool::Job job, std::size_t bytes = 0);
  void post(Job job);
  void count_lost_record() { ++lost_records_; }

  // `what` follows "Process 412 (python) ", and gives the cause and the remedy.
  void report_loss(store::Writer& writer, std::string_view what) const;

  // CUPTI has shut itself down, and any further call would start it again.
  void stop_asking_cupti() { cupti_failed_ = true; }
  bool cupti_failed() const { return cupti_failed_; }

  void fetch_from_gpu();  // the times of the work that has finished; any thread may call it

  // Returns when all that has finished is on the disk, and all that has not is named there. Runs `then` after it.
  void save(const Job& then = {});

  // Saves until the work that is under way now has finished, or until `may_wait` says no. Then it takes the rest by
  // force, which costs any work that is still running its times.
  void drain(const std::function<bool()>& may_wait);

  // A part that is sealed reads as whole if the process ends there, and can be resumed if it does not.
  void seal(const Job& last);
  void resume();

  // Ends the part. Returns why the file could not be written, if it could not.
  std::optional<std::string> close(const Job& last);

 private:
  Translator& translator(store::Writer& writer);
  void receive(const BufferDesk::Returned& returned) noexcept;
  void read_lent_buffers(store::Writer& writer);
  void write_losses(store::Writer& writer);
  void write_last(store::Writer& writer, const Job& last);

  const Cupti& cupti_;
  Process process_;
  std::atomic<bool> cupti_failed_ = false;
  std::atomic<std::uint64_t> lost_records_ = 0;     // for want of room in our queue, and not yet counted in the file
  std::atomic<std::uint64_t> dropped_records_ = 0;  // by CUPTI, likewise

  // For the spool's thread.
  RecordSizes sizes_;
  std::optional<Translator> translator_;
  bool fault_reported_ = false;

  Spool spool_;
};

}  // namespace dispatchprobe::record
