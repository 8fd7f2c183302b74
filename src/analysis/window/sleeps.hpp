#pragma once

#include <optional>
#include <vector>

#include "analysis/window/issue_order.hpp"

// A thread that sleeps between steps is waiting for input, unless the rest of the program is busy making that input.
namespace dispatchprobe::analysis {

inline constexpr double uneven_waits = 1.0 / 3;  // their deviation over their median; random arrivals have about 1
inline constexpr double least_waiting = 0.1;     // of the time; a program that waits less is limited by its own speed
inline constexpr Nanos shortest_pause = 500 * microsecond;  // the tracer keeps no shorter sleep
inline constexpr Nanos polling_error = 1500 * microsecond;  // in a sleep's edges

// The cores that were making its input, where that is known. A Python line may tell better than the load does: a timer
// waits for nothing, and a future for work that the program itself asked for.
std::optional<double> work_for_sleeper(const Trace& trace, const Sleep& sleep);

// These migrations of managed memory, in order, with the handling of the faults between them.
Coverage time_paging(const Trace& trace, std::span<const Index> migrations, Span extent);

// The thread's sleeps, less those on a compiler or a page fault. None where other threads or child processes were
// working for it meanwhile.
Coverage idle_sleeps(const IssueOrder& order, Index thread, Span extent);

// The long stretches between the thread's calls. The first has no start, and the last no end.
std::vector<Span> stretches_between_calls(const Trace& trace, Index thread);

// From the first sleep in a stretch to the last. Edges that polling could have missed go to the calls beside them.
Span envelope(const Coverage& sleeps, Span stretch);

// A frame or a request ends with a result. A loop that never asks for one has no latency to be judged by.
bool awaits_results(const IssueOrder& order, std::size_t steps);

// From each of these times to the one that comes so many steps later.
std::vector<Nanos> times_over(std::span<const Nanos> starts, std::size_t steps);

// Whether a clock sets these times, or each follows from the last, so that their errors add up. Nothing if too few
// tell.
std::optional<bool> keep_a_clock(std::span<const Nanos> starts);

}  // namespace dispatchprobe::analysis
