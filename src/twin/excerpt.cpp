#include "twin/excerpt.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

namespace dispatchprobe::twin {
namespace {

constexpr std::size_t most_iterations = 64;
// Below both, the end of a turn costs a visible share of it, and a graph has too little to hold.
constexpr Index fewest_operations = 16;
constexpr Nanos shortest_turn = millisecond;
constexpr Nanos longest_rotation = 100 * millisecond;
constexpr Nanos longest_period = second;  // each strategy runs it several times
constexpr Index most_in_a_period = 30'000;

class Chooser {
 public:
  explicit Chooser(const analysis::Graph& graph) : graph_(graph), window_(graph.window) {
    Index task = 0;
    for (const Nanos boundary : window_.boundaries) {
      while (task < graph.tasks.size() && !begins_by(task, boundary)) ++task;
      first_tasks_.push_back(task);
    }
  }

  Excerpt choose(Extent extent) const {
    const std::size_t all = window_.iterations();
    const std::size_t count = iterations_needed(extent);
    const std::size_t first = typical_start(count);
    Excerpt excerpt{.first_step = first == 0 ? first_own_step() : cut_before(first),
                    .end_step = cut_before(first + count),
                    .iterations = static_cast<std::int64_t>(count),
                    .length = length_of(first, count)};
    if (first == 0 && excerpt.end_step > 0 && excerpt.end_step < graph_.steps.size())
      excerpt.run_out = analysis::Span{graph_.steps[excerpt.end_step - 1].end, window_.boundaries[count]}.length();
    for (std::size_t other = 0; count == 1 && other < all; ++other) {
      const Nanos usual = operations_of(first, 1);
      if (std::abs(operations_of(other, 1) - usual) <= usual / 50) continue;
      ++excerpt.unlike;
      excerpt.longest_unlike = std::max(excerpt.longest_unlike, length_of(other, 1));
    }
    return excerpt;
  }

 private:
  bool begins_by(Index task, Nanos boundary) const {
    return graph_.on_device(graph_.tasks[task]) && graph_.operation(graph_.tasks[task]).start >= boundary;
  }
  Nanos length_of(std::size_t first, std::size_t count) const {
    return window_.boundaries[first + count] - window_.boundaries[first];
  }
  Index operations_of(std::size_t first, std::size_t count) const {
    return first_tasks_[first + count] - first_tasks_[first];
  }

  std::size_t streams_of(std::size_t first, std::size_t count) const {
    std::set<Index> streams;
    for (Index index = first_tasks_[first]; index < first_tasks_[first + count]; ++index) {
      const analysis::Task& task = graph_.tasks[index];
      if (!task.in_graph && graph_.on_device(task)) streams.insert(graph_.operation(task).stream);
    }
    return streams.size();
  }

  // A loop that deals its iterations out over streams overlaps them, which one iteration would not show.
  std::size_t iterations_needed(Extent extent) const {
    const std::size_t all = window_.iterations();
    // A whole period of slow steps, so that their fault is in the twin too.
    const std::size_t period = rhythm_of(window_, window_.slow).steps;
    if (period > 0 && length_of(0, period) <= longest_period && operations_of(0, period) <= most_in_a_period)
      return period;
    const std::size_t most = std::clamp<std::size_t>(all / 2, 1, most_iterations);
    const std::size_t from = (all - most) / 2;
    const std::size_t streams = streams_of(from, most);
    std::size_t rotation = 1;
    while (streams_of(from, rotation) < streams) ++rotation;
    const bool recurs = 2 * rotation <= most && streams_of(from + rotation, rotation) == streams;
    if (length_of(from, rotation) > longest_rotation || (!recurs && rotation != streams)) rotation = 1;
    std::size_t count = rotation;
    while (extent == Extent::enough_to_time && count + rotation <= most &&
           operations_of(from, count) < fewest_operations && length_of(from, count) < shortest_turn)
      count += rotation;
    return count;
  }

  // The window's edges cut calls and gaps short, so the first and last iterations serve only if no others can.
  std::size_t typical_start(std::size_t count) const {
    const std::size_t starts = window_.iterations() - count + 1;
    const std::size_t margin = starts > 2 ? 1 : 0;
    std::map<Index, std::vector<std::size_t>> by_operations;
    for (std::size_t first = margin; first < starts - margin; ++first)
      by_operations[operations_of(first, count)].push_back(first);
    std::vector<std::size_t>& alike = std::ranges::max_element(by_operations, {}, [](const auto& entry) {
                                        return std::pair(entry.first > 0, entry.second.size());
                                      })->second;
    std::ranges::stable_sort(alike, {}, [&](std::size_t first) { return length_of(first, count); });
    return alike[(alike.size() - 1) / 2];
  }

  // Allocations and stream waits prepare the work that follows them, whereas syncs and releases finish what came
  // before.
  bool finishes_work(const analysis::Step& step) const {
    if (step.call == no_index || step.issues || step.activity == analysis::Activity::sync) return true;
    const CallKind kind = graph_.trace.calls[step.call].kind;
    return kind == CallKind::release || kind == CallKind::host_function;
  }

  Index cut_before(std::size_t iteration) const {
    Index task = first_tasks_[iteration];
    while (task < graph_.tasks.size() && graph_.tasks[task].step == no_index) ++task;
    if (task == graph_.tasks.size()) return static_cast<Index>(graph_.steps.size());
    Index step = graph_.tasks[task].step;
    while (step > 0 && !finishes_work(graph_.steps[step - 1])) --step;
    return step;
  }

  // Calls that the window's start cuts through belong to the iteration before it.
  Index first_own_step() const {
    const Index cut = cut_before(0);
    Index step = cut;
    while (step > 0 && !graph_.steps[step - 1].issues &&
           graph_.trace.calls[graph_.steps[step - 1].call].start >= window_.boundaries.front())
      --step;
    return window_.iterations() == 1 ? step : cut;
  }

  const analysis::Graph& graph_;
  const analysis::SteadyPart& window_;
  std::vector<Index> first_tasks_;  // of each iteration, and then the first after them
};

}  // namespace

analysis::SteadyPart with_its_calls(const Trace& trace, analysis::SteadyPart window) {
  const analysis::Span own = window.span;
  for (const Operation& operation : trace.operations) {
    if (operation.start >= own.end) break;
    if (operation.start >= own.start && operation.call != no_index &&
        window.scope.holds(trace.streams[operation.stream]))
      window.span.start = std::min(window.span.start, trace.calls[operation.call].start);
  }
  return window;
}

Excerpt choose_excerpt(const analysis::Graph& graph, analysis::Span window, Extent extent) {
  if (graph.window.iterations() > 0) return Chooser(graph).choose(extent);
  Excerpt all{.end_step = static_cast<Index>(graph.steps.size()), .length = window.length()};
  // A host that was ahead of the window's start has gone on to later work by its end.
  while (graph.window.span.start < window.start && all.end_step > 0 && !graph.steps[all.end_step - 1].issues)
    --all.end_step;
  return all;
}

std::vector<Index> tasks_of(const analysis::Graph& graph, Index step) {
  std::vector<Index> own;
  if (!graph.steps[step].issues) return own;
  const std::size_t end = step + 1 < graph.steps.size() ? graph.steps[step + 1].first_task : graph.tasks.size();
  for (Index task = graph.steps[step].first_task; task < end; ++task) {
    if (graph.tasks[task].step == step && graph.on_device(graph.tasks[task])) own.push_back(task);
  }
  return own;
}

}  // namespace dispatchprobe::twin
