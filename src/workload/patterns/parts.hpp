#pragma once

#include <initializer_list>

#include "workload/editing.hpp"
#include "workload/patterns/settings.hpp"

// What several patterns are made of.
namespace dispatchprobe::workload {

// A plan with the streams that --streams asks for, or one.
Plan plan_with_streams(const Settings& settings);

// Takes its time and shape from the options.
Kernel timed_kernel(const Settings& settings, std::vector<Slice> reads, std::vector<Slice> writes);

// A timed kernel that depends on whichever kernel last used the same state.
Kernel chained_kernel(const Settings& settings, const Slice& state);
inline constexpr std::uint64_t state_bytes = 8;

// Refuses before the steps are made.
void require_step_count(std::initializer_list<std::uint64_t> factors);

// A buffer of equal parts.
Index add_parts(Plan& plan, std::string name, Memory memory, std::uint64_t parts, std::uint64_t part_bytes);

// The host memory that --memory asks for. Write-combined memory is too slow to read, so what comes back is pinned.
Memory host_memory(const Settings& settings, bool receives);

// Copies that go the way of --direction, shared among the streams, with the kernels that make or use their data.
struct ScatteredCopies {
  std::uint64_t buffer_bytes = 0;
  std::vector<Copy> copies;  // their slices' buffers are left for this to fill in
};
Plan plan_scattered_copies(const Settings& settings, ScatteredCopies scattered);

}  // namespace dispatchprobe::workload
