#pragma once

#include <cstddef>
#include <cstdint>

#include "base/units.hpp"

// What the analysis takes GPUs, drivers and tracers to cost where a recording does not show it. Unless a line says
// otherwise, the observation is from an H100 or H200 under Linux; docs/strategies.md has the runs.
namespace dispatchprobe::analysis {

// A launch takes the host 3 to 6 µs. One that takes five times that was doing something else too.
inline constexpr Nanos usual_issue_cost = 4 * microsecond;
inline constexpr Nanos highest_issue_cost = 30 * microsecond;
// A graph launch costs the host about as much as this many plain ones, whatever its size.
inline constexpr Nanos launches_a_graph_costs = 2;
// Launches block at about a thousand pending, of which copies take several.
inline constexpr std::size_t deep_queue = 256;
// A first launch that takes this long, some fifty usual ones, was loading code.
inline constexpr Nanos shortest_load = 200 * microsecond;

// From a launch's return to its kernel's start, and from one queued kernel's end to the next one's start.
inline constexpr Nanos usual_submission = 3 * microsecond;
inline constexpr Nanos usual_boundary = 1'300;
// WSL2 has the longest latencies of the recordings that we have, at about 40 µs.
inline constexpr Nanos longest_latency = 100 * microsecond;
// A thread that spins notices the GPU's end within microseconds, and one that sleeps within a scheduler's wake-up.
inline constexpr Nanos prompt_return = 30 * microsecond;
inline constexpr Nanos longest_wake_up = 100 * microsecond;
// Processes take turns of a millisecond or two. A wait may catch only the end of one.
inline constexpr Nanos shortest_time_slice = 250 * microsecond;

// Any copy takes a few microseconds. Below these sizes its bytes take less than that.
inline constexpr Nanos small_copy_time = 5 * microsecond;
inline constexpr std::uint64_t small_over_link = 128 * kibibyte;
inline constexpr std::uint64_t small_on_device = mebibyte;
// Modest on purpose, so that predictions hold on consumer cards: a fraction of what HBM gives, and for pinned
// memory what PCIe 5, 4 and 3 reach in practice, by the generation of the GPU's day.
inline constexpr double device_bytes_per_ns = 500;
inline constexpr double usual_link_bytes_per_ns(int compute_major) {
  if (compute_major >= 9) return 45;
  return compute_major == 8 ? 22 : 12;
}
// An assumption: four warps for each of an SM's schedulers keep it busy, and more only slow each other down.
inline constexpr double threads_that_busy_an_sm = 512;

// CUPTI, alone or under Nsight Systems, adds about 1.5 ms to 1,000 launches, and 1 ms to a graph of 1,000 nodes.
inline constexpr Nanos typical_cost_per_call = 1'500;
inline constexpr Nanos typical_cost_per_node = 1'000;
inline constexpr Nanos most_host_cost_per_node = 3'500;
// What its queued and submitted times add between two operations.
inline constexpr Nanos cost_of_latency_times = 1'400;

// What a tracer adds to each launch of a framework: PyTorch paid 20 µs under CUPTI and under its own profiler.
inline constexpr Nanos most_cost_per_framework_launch = 25'000;

// Launch-bound loops in PyTorch, JAX and CuPy ran 1.2 to 1.6 times as long while they were recorded.
inline constexpr double usual_slowing_by_tracers = 1.4;
// With the measured cost taken off, a PyTorch step still came out this much too long on a shared host.
inline constexpr double error_of_timed_stretch = 1.2;

// Recording one migration of managed memory, with its share of the faults: a loop with 2,700 a step took 35 ms on an
// H100 for 20 untraced, and 37 for 23 to 30 on other hosts.
inline constexpr Nanos cost_per_migration = 4500;

}  // namespace dispatchprobe::analysis
