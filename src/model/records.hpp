#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/trace.hpp"

// Records as tracers deliver them: in any order, on the tracer's clock, and joined by the tracer's own ids.
// TraceBuilder makes a Trace of them. A correlation id of 0 means none.
namespace dispatchprobe {

struct StreamKey {
  std::int64_t process = 0;
  int device = 0;
  std::uint64_t id = 0;

  auto operator<=>(const StreamKey&) const = default;
};

struct ThreadKey {
  std::int64_t process = 0;
  std::int64_t id = 0;

  auto operator<=>(const ThreadKey&) const = default;
};

struct StreamRecord {
  StreamKey stream;
  StreamRole role = StreamRole::unknown;
  int priority = 0;
  int sm_limit = 0;  // of its green context; 0: the whole GPU
};

struct OperationRecord {
  Operation operation;  // its stream, call and shape are left for the builder
  StreamKey stream;
  std::uint64_t correlation = 0;
  std::optional<KernelShape> shape;
};

struct CallRecord {
  Nanos start = 0;
  Nanos end = 0;
  ThreadKey thread;
  NameId name = no_name;  // as the tracer spells it; the builder finds the kind
  std::uint64_t correlation = 0;
  bool failed = false;
};

// The arguments of the call with this correlation id: a sync, a wait, an event record or a host function.
struct CallDetailRecord {
  std::int64_t process = 0;
  std::uint64_t correlation = 0;
  std::optional<StreamKey> stream;
  std::optional<std::uint64_t> event;               // recurs: a wait means the latest record of it
  std::optional<std::uint64_t> event_sync;          // names one record of an event, and the waits on it
  std::optional<std::uint64_t> record_correlation;  // the record that a wait is on, where the tracer has joined them
  Index stack = no_index;
};

struct RangeRecord {
  Nanos start = 0;
  Nanos end = 0;
  ThreadKey thread;
  NameId name = no_name;
  RangeKind kind = RangeKind::annotation;
};

struct OverheadRecord {
  Nanos start = 0;
  Nanos end = 0;
  std::optional<ThreadKey> thread;
  OverheadKind kind = OverheadKind::tracer;
};

struct SleepRecord {
  Nanos start = 0;
  Nanos end = 0;
  ThreadKey thread;
  float others_busy = -1;
};

struct CounterRecord {
  CounterSample sample;
  std::optional<std::int64_t> process;  // as in CounterTrack
  int device = 0;
};

// A release is joined to its allocation by the address, unless that is 0.
struct AllocationRecord {
  Nanos time = 0;
  std::int64_t bytes = 0;  // below 0 for a release
  std::uint64_t address = 0;
  std::uint64_t correlation = 0;
  std::int64_t process = 0;
  int device = 0;
  MemorySpace space = MemorySpace::device;
  Index stack = no_index;              // this and the next for one that no call made
  std::optional<std::int64_t> thread;  // it is not stored
};

// Only dispatchprobe's own recordings hold the records below, so its reader places them, not the builder.

// An operation that has been issued and has no GPU times yet. It counts only if no later record settles it.
struct PendingRecord {
  std::uint64_t id = 0;  // holds within its part, and rises
  OperationRecord work;
};

// How far a process has been recorded.
struct ProgressRecord {
  Nanos time = 0;
  std::int64_t process = 0;
  bool ends_capture = false;  // CUPTI may still report work that was issued later
};

struct FrameRecord {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string module;         // the executable or library; empty for a Python frame
  std::uint64_t address = 0;  // as the module's file numbers its code

  bool operator==(const FrameRecord&) const = default;
};

// The traced process stores bare addresses. A later record of the same id replaces them with names.
struct StackRecord {
  std::int64_t process = 0;
  Index id = 0;
  std::vector<FrameRecord> frames;  // innermost first
  bool python = false;              // then the frames are the program's own, and have their names from the start
  std::string source;               // of the first frame, as in Frame
  std::string callee;
};

struct HostSampleRecord {
  Nanos time = 0;
  ThreadKey thread;
  Index stack = 0;  // StackRecord::id
  bool drives = false;
};

struct ReadingRecord {
  Nanos start = 0;
  Nanos end = 0;
  double value = 0;
  std::int64_t process = 0;
  int device = 0;
  Metric metric = Metric::process_cpu;
};

}  // namespace dispatchprobe
