#pragma once

#include <string_view>

#include "model/trace.hpp"

namespace dispatchprobe::formats {

// Kineto and Nsight Systems both pass on CUPTI's overheads by name.
inline OverheadKind overhead_named(std::string_view name) {
  if (name.ends_with("Loading") || name.ends_with("Compiler")) return OverheadKind::loading;
  if (name.starts_with("Command Buffer Full")) return OverheadKind::command_buffer_full;
  return OverheadKind::tracer;
}

}  // namespace dispatchprobe::formats
