#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/trace_builder.hpp"
#include "store/codec.hpp"

namespace dispatchprobe::store {

// Makes a Trace of a file's records, taken in the file's order.
class Assembler {
 public:
  // A type that this version does not know is passed over.
  void take(RecordType type, Decoder& record);

  bool saw_file_end() const { return file_ended_; }
  bool every_part_ended() const { return parts_started_ == parts_ended_; }

  Trace finish() &&;

 private:
  template <typename Record>
  std::optional<Record> decode(Decoder& decoder, Record record = {});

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
  std::uint64_t parts_started_ = 0;
  std::uint64_t parts_ended_ = 0;
  bool file_ended_ = false;
};

}  // namespace dispatchprobe::store
