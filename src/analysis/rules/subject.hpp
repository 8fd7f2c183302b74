#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/delays.hpp"
#include "analysis/graph/graph.hpp"
#include "analysis/kernel_groups.hpp"
#include "analysis/memory/memory.hpp"
#include "analysis/replay/predictor.hpp"
#include "analysis/rules/program_kind.hpp"
#include "catalog/strategies.hpp"

namespace dispatchprobe::analysis {

using catalog::StrategyId;
struct Standing;

// Shares of the untraced window.
inline constexpr double most_of_the_time = 0.7;  // what is left could not hold two problems
inline constexpr double least_gain = 0.03;       // less is not worth a line

inline double gain_of(const Trial& trial) { return 1 - 1 / trial.speedup; }
inline bool solves_a_problem(const Trial& trial) { return is_faster(trial) && gain_of(trial) >= problem_gain; }

// What a rule looks at.
struct Subject {
  const Trace& trace;
  const Graph& graph;
  const Predictor& predictor;
  const Window& window;
  const Coverage& busy;  // of the device, within the window
  const Coverage& unexplained;
  std::span<const KernelGroup> kernels;
  std::span<const Delay> delays;
  const Gpu* gpu = nullptr;
  const Standing* standing = nullptr;  // among the job's other ranks, where their recordings are at hand
  const CounterFigures* counters = nullptr;
  std::span<const MemoryUse> memory;
  Nanos working_time = graph.window.working_time();
  ProgramKind program = recognise_program(graph);

  double share(Nanos time) const { return share_of(time, working_time); }
  Nanos booked(Cause cause) const;
  // Of the critical path, waiting for input aside.
  double booked_share(Cause cause) const {
    return share_of(booked(cause), graph.window.span.length() - booked(Cause::waiting));
  }
  Nanos idle_within(Span span) const {
    return std::max<Nanos>(0, span.length() - busy.within(span) - unexplained.within(span));
  }
  bool gains(Fixes fixes) const { return predictor.gain(fixes) >= least_gain; }
  bool is_pytorch() const { return trace.provenance.framework == "pytorch"; }
  bool is_nvidia() const { return trace.machine.vendor == Vendor::nvidia; }
  // False where the GPU is known to be older.
  bool may_have_capability(int major) const {
    return is_nvidia() && (gpu == nullptr || gpu->compute_major.value_or(major) >= major);
  }
};

// What a rule found. Its gain is that of its strategy, by replay or by trial, or else it has none.
struct Diagnosis {
  FindingTraits traits;
  std::string headline;
  std::string summary;
  Evidence evidence;
  std::vector<std::string> obstacles;
  std::optional<StrategyId> strategy;
  std::string advice;    // where the strategy's usual advice does not fit
  bool provable = true;  // false where the gain rests on something that a recording cannot show
  // The share of the time that the fault is known to cost, where that is more than the strategy's predicted gain.
  double cost = 0;
  // The share of the time that its fix gains, where a replay cannot tell, as for a whole job. 0: unknown.
  std::optional<double> known_gain;
  double weight = 0;    // orders findings whose cost is unknown: the share of the time that they are about
  double at_stake = 0;  // the share that a kernel's shape wastes, unless memory limits the kernel anyway
  // The idle time that it accounts for. A fix may gain more, by hiding another fault, and must not lead for that.
  std::optional<Nanos> idle_ns;
  bool harms_latency = false;  // a problem whatever it costs in all
  Fixes rules_out;             // these cannot be made while this fault stays, so findings that need them are dropped
  std::vector<Index> calls;
  bool between_calls = false;
};

// Occurrences of one thing, and the worst of them as an example.
struct Tally {
  std::uint64_t count = 0;
  Nanos total_ns = 0;
  Index worst = no_index;
  Nanos worst_ns = 0;

  std::size_t iterations = 0;  // in which they lie, where add() was told
  std::vector<Index> by_iteration;

  void add(Index index, Nanos time, std::size_t iteration) {
    by_iteration.resize(std::max(by_iteration.size(), iteration + 1));
    iterations += by_iteration[iteration]++ == 0 ? 1 : 0;
    add(index, time);
  }
  void add(Index index, Nanos time) {
    ++count;
    total_ns += time;
    if (worst != no_index && time <= worst_ns) return;
    worst = index;
    worst_ns = time;
  }
  Nanos mean_ns() const { return count == 0 ? 0 : total_ns / static_cast<Nanos>(count); }
};

// In chopped runs, less the stalls in them and the tracer's cost.
Nanos idle_between_read_backs(const Subject& subject);

struct Loads {
  Tally times;
  std::vector<Index> calls;
  bool recur = false;  // in too many steps to be start-up
};
Loads tally_loads(const Graph& graph);

// The tasks held for this cause.
Tally tally_holds(const Graph& graph, Cause cause);

// The tasks that were ready and had to wait on a link of this kind.
Tally tally_gates(const Graph& graph, Link link);

}  // namespace dispatchprobe::analysis
