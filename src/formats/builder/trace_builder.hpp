#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "model/records.hpp"
#include "model/trace.hpp"

namespace dispatchprobe {

// Makes a Trace of any tracer's records: drops and counts impossible times, folds nested calls, joins operations to
// calls and waits to records, sorts, and moves the earliest record to time 0. Where the provenance names another tracer
// than ours, it also mends clocks and durations, and looks for lost work.
class TraceBuilder {
 public:
  TraceBuilder();
  ~TraceBuilder();

  // The trace so far, for the facts that are not records: provenance, machine, trials, stacks, warnings and counts.
  Trace& trace();

  NameId intern(std::string_view name);
  void name_process(std::int64_t process, std::string_view name);

  void add(const StreamRecord& record);
  void add(const OperationRecord& record);
  void add(const CallRecord& record);
  void add(const CallDetailRecord& record);
  void add(const RangeRecord& record);
  void add(const OverheadRecord& record);
  void add(const SleepRecord& record);
  void add(const CounterRecord& record);
  void add(const AllocationRecord& record);

  // Work whose GPU times never came.
  void add_untimed(const OperationRecord& record);

  // Work of the process that has no call, and is untimed or starts after this, lies outside its capture.
  void end_capture(std::int64_t process, Nanos time);

  Trace finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dispatchprobe
