#pragma once

#include <map>
#include <optional>

#include "analysis/graph/graph.hpp"
#include "catalog/fixes.hpp"

namespace dispatchprobe::analysis {

// Beyond this error in a replay with nothing changed, no prediction is given: it could make up a problem.
inline constexpr double largest_trusted_error = 0.10;

// Books the tracer's cost to the graph's steps, and says how well that cost is known.
UntracedBasis charge_tracer(Graph& graph);

// The untraced baseline, where the window is made of the passes that it timed. Else null.
const Trial* baseline_of(const Graph& graph);

// Replays on the scale of the window's working time with no tracer, each at most once.
class Predictor {
 public:
  explicit Predictor(const Graph& graph);

  std::optional<double> error() const { return error_; }
  bool is_trusted() const { return error_ && std::abs(*error_) <= largest_trusted_error; }
  Nanos untraced() const { return untraced_; }
  // The untraced window after these fixes.
  Nanos after(Fixes fixes) const;
  // The share of the untraced window that the fixes save once the `given` ones have been made.
  double gain(Fixes fixes, Fixes given = {}) const { return share_of(after(given) - after(given | fixes), untraced_); }
  // The threads that prefetching takes. One would gain little where the host's work is most of the time.
  int producers() const { return 3 * host_work_ > 2 * untraced_ ? 4 : 1; }

  // A gain that no replay has given, less what would undercut the kernels.
  double within_bounds(double gain) const;

 private:
  const Graph& graph_;
  std::optional<double> error_;
  Nanos untraced_ = 0;
  Nanos replayed_untraced_ = 0;
  Nanos kernel_time_ = 0;         // of the busiest stream
  Nanos communication_time_ = 0;  // which overlapping hides, but does not shorten
  Nanos host_work_ = 0;           // that prefetching moves to other threads, where it still takes its time
  mutable std::map<Fixes, Nanos> known_;
};

}  // namespace dispatchprobe::analysis
