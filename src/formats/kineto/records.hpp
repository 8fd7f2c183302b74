#pragma once

#include "formats/builder/trace_builder.hpp"
#include "formats/kineto/event.hpp"

namespace dispatchprobe::formats {

// A file holds one process, and its GPU events do not say which, so every record gets this one.
inline constexpr std::int64_t kineto_process = 0;

// Adds the records that a complete ("X") event stands for, or counts it as skipped.
void add_records(const KinetoEvent& event, TraceBuilder& builder);

}  // namespace dispatchprobe::formats
