#pragma once

#include <optional>
#include <vector>

#include "analysis/graph/graph.hpp"
#include "catalog/fixes.hpp"

namespace dispatchprobe::analysis {

struct StepCost {
  Nanos gap = 0;
  Nanos lead = 0;
  Nanos tail = 0;
  bool waits = false;
  bool awaits_all = false;
  Index deferred = no_index;  // a task that an earlier step no longer waits for, and this one does
};

// The graph's durations and constraints as they would be after some fixes. What each fix means is decided here.
class Changes {
 public:
  Changes(const Graph& graph, Fixes fixes);

  StepCost cost(Index step) const;
  Nanos duration(const Task& task) const;
  Nanos hold(const Task& task) const;
  float share(const Task& task) const;
  // The edge that takes this one's place, if any does.
  std::optional<Edge> edge(Index task, const Edge& edge) const;

 private:
  bool has(Fix fix) const { return fixes_.has(fix); }
  void shorten_call(const Step& step, StepCost& cost) const;
  void drop_wait(const Step& step, StepCost& cost) const;
  bool removes(const Task& task, const Edge& edge) const;
  Nanos transfer_time(const Operation& operation) const;
  Nanos paging_within(Span span) const;

  const Graph& graph_;
  Fixes fixes_;
  std::vector<Nanos> lead_in_;  // by step: of a run's first gap, the part that is issuing
  std::vector<std::pair<Index, Index>>
      chunk_follows_;            // a chunk's first task, and the task before it in its new stream
  std::vector<Index> deferred_;  // by step, as in StepCost
  Coverage faulting_;
  Nanos in_bulk_ = 0;  // the time that the migrations would take as large copies
};

// Whether a small copy had to sit out a far longer one.
bool is_overtaken_by_bulk(const Graph& graph, const Task& task);

}  // namespace dispatchprobe::analysis
