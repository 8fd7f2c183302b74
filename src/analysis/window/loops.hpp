#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/window/issue_order.hpp"
#include "analysis/window/window.hpp"

// The stages of find_window.
namespace dispatchprobe::analysis {

// loops.cpp: chooses between the ways below.
std::optional<Loop> find_loop(const IssueOrder& order);
// The step that issued the operations from `first` up to `end`. It starts at `start`, and ends with the last of them.
Iteration step_of(const IssueOrder& order, std::size_t first, std::size_t end, Nanos start);
// Adds the steps of another thread.
void join(Loop& loop, const Loop& other);
Span span_of_steps(std::span<const Iteration> steps);
Nanos median_latency(std::span<const Iteration> steps);
// Whether it has an optimizer's or a backward pass's kernels. Training never waits for input: its loader is too slow.
bool trains(const IssueOrder& order);

// ranges.cpp
// The ranges of this name; failing that, those whose names differ from it only in their numbers.
std::optional<Loop> loop_of_range(const IssueOrder& order, std::string_view name);
// A profiler's steps; or else, of the ranges that hold most of the work, one named like a step, or the outermost.
std::optional<Loop> loop_from_ranges(const IssueOrder& order);

// sequence.cpp: the outermost loop that the sequence of operations and waits shows.
std::optional<Loop> loop_from_sequence(const IssueOrder& order);

// waiting.cpp: the pauses between these ranges of one thread. None unless it spends them waiting for input.
std::vector<Pause> pauses_between(const IssueOrder& order, Index thread, std::span<const Span> ranges);
// These ranges, less the sleeps with which they begin or end, if they keep to a clock. Else none.
std::vector<Span> without_clocked_sleeps(const IssueOrder& order, Index thread, std::span<const Span> ranges);
// The sleeps of a thread that has no steps, but works now and then beside threads that have.
std::vector<Pause> pauses_of_helper(const Trace& trace, Index thread);
// The same for a thread that works only when asked, as XLA's do for copies. It waits for input while those that ask do.
// Their pauses are by end.
std::vector<Pause> pauses_of_servant(const Trace& trace, Index thread, std::span<const Pause> masters);

// wakings.cpp: a step for each time that the thread with the most work wakes up from waiting for input.
std::optional<Loop> loop_from_sleeps(const IssueOrder& order);

// start_up.cpp: when code was being loaded or compiled, or a context made.
Coverage time_loading(const IssueOrder& order);
// What is left of a loop without its warm-up, a last step that winds down, steps that load code once, and those that
// ran with GPU records off.
std::vector<Loop> steady_pieces(const Loop& loop, const Coverage& loading, std::optional<Span> unrecorded = {});
// For work that does not repeat: when loading and first launches were over.
Nanos end_of_start_up(const IssueOrder& order);

// slow_steps.cpp
std::vector<SlowIteration> find_slow_steps(const Loop& loop);

// phases.cpp: the part that is nearest to `at`, or else that takes the most time, start-up aside. It also gives the
// others.
SteadyPart main_part(const IssueOrder& order, std::optional<Nanos> at, std::vector<Phase>& others);
SteadyPart part_of(Scope scope, Loop loop);
Phase phase_of(const SteadyPart& part);

// tiling.cpp: fills the time around the window and these other parts of the run with phases.
void tile_phases(const Trace& trace, std::vector<Phase> others, SteadyPart& window);

}  // namespace dispatchprobe::analysis
