#pragma once

#include <span>
#include <vector>

#include "analysis/graph/graph.hpp"

// The stages of build_graph, in the order in which they run.
namespace dispatchprobe::analysis {

// Task indices in the orders of the recording.
class TaskOrder {
 public:
  explicit TaskOrder(const Graph& graph);

  std::span<const Index> by_start() const { return by_start_; }
  std::size_t ended_by(Nanos time) const;

  // These look at a few neighbours only, which keeps every stage linear.
  template <typename Predicate>
  Index last_ending_in(Span span, Predicate accept) const {
    std::size_t place = ended_by(span.end);
    for (std::size_t tried = 0; tried < reach && place > 0; ++tried) {
      const Index task = by_end_[--place];
      if (tasks_[task].end <= span.start) break;
      if (accept(task)) return task;
    }
    return no_index;
  }

  template <typename Predicate>
  Index first_ending_after(Nanos time, Predicate accept) const {
    const std::size_t first = ended_by(time);
    for (std::size_t place = first; place < std::min(by_end_.size(), first + reach); ++place) {
      if (accept(by_end_[place])) return by_end_[place];
    }
    return no_index;
  }

 private:
  static constexpr std::size_t reach = 32;
  const std::vector<Task>& tasks_;
  std::vector<Index> by_start_;
  std::vector<Index> by_end_;
};

void add_tasks_and_steps(Graph& graph);

// The edges and waits that streams, events and channels imply.
void add_stated_links(Graph& graph, const TaskOrder& order);

// Splits each call into lead and tail, and finds the waits that only timing shows.
void time_calls(Graph& graph, const TaskOrder& order);

// Gaps, hand-offs between threads, and the tracer's and the loader's own records.
void time_gaps(Graph& graph);

// Returns each task's peak load: the most that was asked of its resource while it ran, where 1 is all of it.
std::vector<float> measure_shares(Graph& graph, const TaskOrder& order);

// Sets each task's latency, gate and held_ns, and each edge's offset.
void fit_latencies(Graph& graph);

// Gives a held task an edge from whatever let it go, where timing shows that.
void add_inferred_links(Graph& graph, const TaskOrder& order, std::span<const float> peak_loads);

void explain_holds(Graph& graph, const TaskOrder& order);

// Marks what graphs, merged copies and more streams could apply to.
void mark_opportunities(Graph& graph);

// How far the GPU's clock may seem to be ahead of the host's at the end of this call.
inline Nanos clock_tolerance(const Step& step) {
  return 2 * microsecond + std::min(span_of(step).length() / 10, 200 * microsecond);
}

}  // namespace dispatchprobe::analysis
