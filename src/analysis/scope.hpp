#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/intervals.hpp"
#include "model/report.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::analysis {

// One process's work on one device: what a window is about.
struct Scope {
  Index process = 0;
  int device = 0;

  bool holds(const Stream& stream) const { return stream.process == process && stream.device == device; }
  auto operator<=>(const Scope&) const = default;
};

// Those with GPU work, the busiest first.
std::vector<Scope> scopes_of(const Trace& trace);

// When the process ran with GPU records switched off, if it did.
std::optional<Span> unrecorded_stretch(const Trace& trace, Index process);

Totals totals_of(const Trace& trace);

// Empty where the variable was not set, or the recording does not say.
std::string setting_of(const Trace& trace, const std::string& variable);

// Null where the recording does not describe the device.
const Gpu* find_gpu(const Trace& trace, int device);

struct Issued {
  // How many of the trace's calls had begun once it was issued. An operation with no call takes this from the one
  // before it in its stream, or is 0: issued before the recording began.
  Index calls_begun = 0;
  Index operation = 0;

  auto operator<=>(const Issued&) const = default;
};

// Puts operations, given by start, into the order in which the host issued them.
std::vector<Issued> in_issue_order(const Trace& trace, std::span<const Index> operations);

inline bool crosses_host_link(const Operation& operation) {
  return operation.kind == OperationKind::copy &&
         (operation.direction == CopyDirection::to_device || operation.direction == CopyDirection::to_host);
}

inline bool is_pageable(const Operation& operation) {
  return crosses_host_link(operation) &&
         (operation.source == MemoryKind::pageable || operation.destination == MemoryKind::pageable);
}

inline bool is_sync(CallKind kind) {
  return kind == CallKind::device_sync || kind == CallKind::stream_sync || kind == CallKind::event_sync;
}

}  // namespace dispatchprobe::analysis
