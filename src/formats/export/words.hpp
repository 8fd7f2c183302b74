#pragma once

#include <string_view>

#include "base/enum_names.hpp"
#include "model/trace.hpp"

// How exports spell a trace's enumerations. Users' queries rely on these words. What is unknown is empty.
namespace dispatchprobe::formats {

template <typename Enum, typename... Words>
constexpr std::string_view word_among(Enum value, Words... words) {
  return spelt(words...).at(static_cast<std::size_t>(value));
}

constexpr std::string_view word_for(CopyDirection direction) {
  return word_among(direction, "", "to-device", "to-host", "on-device", "peer", "on-host");
}

constexpr std::string_view word_for(MemoryKind kind) {
  return word_among(kind, "", "pageable", "pinned", "device", "managed");
}

constexpr std::string_view word_for(RangeKind kind) { return word_among(kind, "annotation", "operator", "step"); }

constexpr std::string_view word_for(OverheadKind kind) {
  return word_among(kind, "tracer", "loading", "command-buffer-full", "page-faults", "unrecorded");
}

constexpr std::string_view kind_word(const Operation& operation) {
  if (operation.kind == OperationKind::kernel && operation.whole_graph) return "graph";
  return operation.migration ? "migration" : word_among(operation.kind, "kernel", "copy", "memset");
}

// A kernel's name, or else what the operation does.
inline std::string_view exported_name(const Trace& trace, const Operation& operation) {
  if (operation.kind == OperationKind::copy) {
    return word_among(operation.direction, "copy", "copy to device", "copy to host", "copy on device",
                      "copy between devices", "copy on host");
  }
  const bool is_named = operation.kind == OperationKind::kernel && operation.name != no_name;
  return is_named ? std::string_view(trace.names[operation.name]) : kind_word(operation);
}

}  // namespace dispatchprobe::formats
