#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "formats/builder/trace_builder.hpp"
#include "store/codec.hpp"

namespace dispatchprobe::store {

// Makes a Trace of a file's records, taken in the file's order.
class Assembler {
 public:
  // A type that this version does not know is passed over.
  void take(RecordType type, Decoder& record);

  bool saw_file_end() const { return file_ended_; }

  // `damage` is a sentence on what is wrong with the file, or empty.
  Trace finish(const std::string& damage) &&;

 private:
  template <typename Record>
  std::optional<Record> decode(Decoder& decoder, Record record = {});

  struct Part {
    std::optional<Process> process;
    bool ended = false;
  };

  void take_mark(RecordType type, Decoder& decoder);
  void take_pending(RecordType type, Decoder& decoder);
  void leave_part();
  void take_measurement(RecordType type, Decoder& decoder);
  void take_name(Decoder& decoder);
  void take_gpu(Decoder& decoder);
  void take_fact(RecordType type, Decoder& decoder);
  void take_stack(const StackRecord& record);
  void take_warning(const std::string& warning);
  NameId name_for(NameId stored) const;
  Index stack_for(std::int64_t process, Index id);
  void place_samples(Trace& trace) const;
  void place_readings(Trace& trace) const;

  TraceBuilder builder_;
  std::unordered_map<NameId, NameId> names_;  // from this part's ids to the trace's
  std::map<std::pair<std::int64_t, Index>, Index> stacks_;
  std::vector<HostSampleRecord> samples_;
  std::vector<ReadingRecord> readings_;
  std::map<std::uint64_t, OperationRecord> pending_;  // of this part, by id
  std::map<std::int64_t, Nanos> recorded_until_;      // by process
  Part part_{.ended = true};
  std::vector<Process> cut_processes_;
  bool has_cut_part_ = false;
  bool file_ended_ = false;
};

}  // namespace dispatchprobe::store
