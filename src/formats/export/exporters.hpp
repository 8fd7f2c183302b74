#pragma once

#include <cstdint>
#include <ostream>

#include "base/enum_names.hpp"
#include "model/report.hpp"
#include "model/trace.hpp"

// Each is defined in the file of its format's name. Times count from the start of the recording.
namespace dispatchprobe::formats {

// What a flame graph's widths stand for.
enum class Weight { gpu, idle, samples, memory };
constexpr auto enum_names(Weight /*tag*/) { return spelt("gpu", "idle", "samples", "memory"); }

// These throw BadInput where nothing has weight. The first is for any weight but memory.
void write_folded(const Trace& trace, Weight weight, std::ostream& out);
void write_folded_memory(const Report& report, std::ostream& out);

// What a row of CSV stands for.
enum class CsvRows { operations, calls, ranges, findings };
constexpr auto enum_names(CsvRows /*tag*/) { return spelt("operations", "calls", "ranges", "findings"); }

void write_operations_csv(const Trace& trace, std::ostream& out);
void write_calls_csv(const Trace& trace, std::ostream& out);
void write_ranges_csv(const Trace& trace, std::ostream& out);
void write_findings_csv(const Report& report, std::ostream& out);

// The report must be of this trace. Returns how many operations have a call but no arrow from it, because the tracer's
// clocks disagree and put them first.
std::uint64_t write_perfetto(const Trace& trace, const Report& report, std::ostream& out);

}  // namespace dispatchprobe::formats
