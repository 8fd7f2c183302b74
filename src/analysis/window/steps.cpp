#include <algorithm>
#include <cstdlib>

#include "analysis/window/iterations.hpp"

// A decoder's steps all look alike and each waits for its token. Yet the rarest marker among them may be a kernel that
// a growing cache brings back every fourth step, or the prefill that starts each request.
namespace dispatchprobe::analysis {
namespace {

constexpr Index fewest_in_a_step = 32;
constexpr std::size_t fewest_steps = 8;
constexpr std::size_t most_waits_a_step = 6;
constexpr double other_kernels = 0.15;  // of a step's, beyond which it does other work
constexpr double least_after_a_prefill = 0.2;
constexpr double nearly_all = 0.9;

struct Stretch {
  Index first = 0;
  Index end = 0;

  Index size() const { return end - first; }
};

class StepFinder {
 public:
  StepFinder(const IssueOrder& order, std::span<const Index> waits)
      : order_(order), waits_(waits), counts_(order.trace().names.size()) {}

  // The places of a long run of like steps. Of several runs, a later one has warmed up.
  std::vector<Index> run_of(std::size_t stride, double longest) {
    std::vector<Index> best;
    std::vector<Index> run;
    std::size_t most = fewest_steps;
    const auto close = [&] {
      most = std::max(most, run.size());
      if (run.size() > fewest_steps && 2 * run.size() > most) best = run;
      run.clear();
    };
    for (std::size_t wait = 0; wait + stride < waits_.size(); wait += stride) {
      const Stretch step{waits_[wait], waits_[wait + stride]};
      const bool fits = step.size() >= fewest_in_a_step && step.size() <= longest;
      if (!run.empty() && !(fits && are_alike({run[run.size() - 2], step.first}, step))) close();
      if (!fits) continue;
      if (run.empty()) run.push_back(step.first);
      run.push_back(step.end);
    }
    close();
    return best;
  }

  // As many operations as a step has, just before it, that have some of its kernels but lack many.
  std::optional<Stretch> prefill_before(Stretch step) {
    if (step.first < step.size() - step.size() / 4) return std::nullopt;
    Stretch before{step.first - std::min(step.first, step.size()), step.first};
    const double lacking = share_lacking(before, step);
    if (lacking <= other_kernels || lacking > 1 - other_kernels) return std::nullopt;
    const auto wait = std::ranges::upper_bound(waits_, before.first);
    if (wait != waits_.begin() && before.first - *std::prev(wait) < step.size() / 4) before.first = *std::prev(wait);
    return before;
  }

 private:
  bool are_alike(Stretch one, Stretch other) {
    constexpr Nanos tolerance = 50;
    return tolerance * std::abs(Nanos{one.size()} - other.size()) <= other.size() &&
           share_lacking(one, other) <= other_kernels;
  }

  double share_lacking(Stretch in, Stretch of) {
    for (Index place = in.first; place < in.end; ++place) ++counts_[order_[place].name];
    Index lacking = 0;
    for (Index place = of.first; place < of.end; ++place) {
      Index& count = counts_[order_[place].name];
      count > 0 ? --count : ++lacking;
    }
    for (Index place = in.first; place < in.end; ++place) counts_[order_[place].name] = 0;
    return static_cast<double>(lacking) / of.size();
  }

  const IssueOrder& order_;
  std::span<const Index> waits_;
  std::vector<Index> counts_;  // by name; all 0 between calls
};

}  // namespace

std::optional<Iterations> iterations_between_waits(const IssueOrder& order, std::span<const Index> waits,
                                                   double longest, double work) {
  StepFinder finder(order, waits);
  for (std::size_t stride = 1; stride <= most_waits_a_step; ++stride) {
    const std::vector<Index> places = finder.run_of(stride, longest);
    if (places.empty()) continue;
    const std::optional<Stretch> prefill = finder.prefill_before({places[0], places[1]});
    if (order.work(places.front(), places.back()) < (prefill ? least_after_a_prefill : nearly_all) * work) continue;
    Iterations steps{.chosen_by = "repeating operations"};
    for (const Index place : places) steps.boundaries.push_back(order.finished(place));
    if (prefill) steps.prefill = Span{order.begun(prefill->first), order.finished(prefill->end)};
    return steps;
  }
  return std::nullopt;
}

}  // namespace dispatchprobe::analysis
