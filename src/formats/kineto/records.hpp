#pragma once

#include "formats/builder/trace_builder.hpp"
#include "formats/kineto/event.hpp"

namespace dispatchprobe::formats {

// Nothing where its times are missing or impossible.
std::optional<Nanos> end_of(const KinetoEvent& event);

// Adds the records that a complete ("X") event stands for, or counts it as skipped.
void add_records(const KinetoEvent& event, TraceBuilder& builder);

}  // namespace dispatchprobe::formats
