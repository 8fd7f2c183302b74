#pragma once

#include <cstdint>
#include <optional>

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

}  // namespace dispatchprobe
