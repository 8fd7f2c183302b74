#include <algorithm>
#include <cmath>
#include <ranges>

#include "analysis/kernel_names.hpp"
#include "analysis/window/loops.hpp"
#include "analysis/window/repeats.hpp"

// Where the steps of a chosen repetition begin and end.
namespace dispatchprobe::analysis {
namespace {

constexpr double other_work = 0.15;  // of a step's operations, beyond which it is unlike another

// How many operations before its marker a step begins. The loop's last step shows it: a b M c a b M c a b M c.
Index offset_of_marker(const IssueOrder& order, const Repeat& repeat) {
  const auto alike = [&](Index one, Index other) { return are_of_one_kind(order[one], order[other]); };
  // A capture that was cut short ends anywhere, but it began with a step.
  if (repeat.place(0) == 0 || !alike(repeat.place(0) - 1, repeat.place(1) - 1)) return 0;
  const Stretch last = turn_of(repeat, repeat.count - 1);
  Index rest = 0;
  while (rest < last.size() && last.end + rest < order.size() && alike(last.first + rest, last.end + rest)) ++rest;
  const bool at_a_wait = std::ranges::binary_search(repeat.marker->places, last.first + rest);
  return rest == 0 || (repeat.marker->is_wait && !at_a_wait) ? 0 : last.size() - rest;
}

// A step may lack its marker, as when another shape takes another kernel. Where steps end with a download, one that
// has a usual step's worth of operations on either side ends a step too.
std::vector<Index> with_missed_cuts(const IssueOrder& order, std::vector<Index> cuts) {
  const auto follows_download = [&](Index place) { return order[place - 1].direction == CopyDirection::to_host; };
  std::vector<Index> sizes;
  for (std::size_t index = 1; index < cuts.size(); ++index) {
    if (follows_download(cuts[index])) sizes.push_back(cuts[index] - cuts[index - 1]);
  }
  if (2 * sizes.size() < cuts.size()) return cuts;
  const auto least = static_cast<Index>(std::ceil((1 - other_work) * quantile(sizes, 0.5)));
  const auto could_open_a_step = [&](Index place) {
    return follows_download(place) && order.first_kernel(place, place + least) && !follows_download(place + 1);
  };
  std::vector<Index> all{cuts.front()};
  for (const Index end : cuts | std::views::drop(1)) {
    for (Index place = all.back(); place + least <= end; ++place) {
      if (place - all.back() >= least && could_open_a_step(place)) all.push_back(place);
    }
    all.push_back(end);
  }
  return all;
}

// N markers enclose only N - 1 steps, so a like step at either end is added.
std::vector<Index> cuts_of(const IssueOrder& order, const Repeat& repeat) {
  const Stretch usual = usual_turn(repeat);
  const auto is_like = [&](Stretch other) {
    return other.size() > 0 && count_lacking(order, usual, other) <= other_work * usual.size();
  };
  const Index offset = offset_of_marker(order, repeat);
  std::vector<Index> cuts;
  for (std::size_t boundary = 0; boundary <= repeat.count; ++boundary) {
    if (repeat.place(boundary) >= offset) cuts.push_back(repeat.place(boundary) - offset);
  }
  const Stretch head{cuts.front() - std::min(cuts.front(), usual.size()), cuts.front()};
  if (is_like(head)) cuts.insert(cuts.begin(), head.first);
  const Stretch tail{cuts.back(), std::min(static_cast<Index>(order.size()), cuts.back() + usual.size())};
  if (is_like(tail)) cuts.push_back(tail.end);
  // A download now and then has a wait of its own, but is part of the step before it.
  if (!order.first_kernel(usual.first, usual.end)) return cuts;
  std::vector<Index> kept{cuts.front()};
  for (std::size_t index = 1; index < cuts.size(); ++index) {
    if (index + 1 == cuts.size() || order.first_kernel(cuts[index], cuts[index + 1])) kept.push_back(cuts[index]);
  }
  return with_missed_cuts(order, std::move(kept));
}

// A few turns that update no weights are an evaluation, which the training step before them runs.
void join_evaluations(const IssueOrder& order, std::vector<Index>& cuts) {
  std::vector<bool> optimizes(order.trace().names.size());
  for (const auto& [name, count] : order.kernels()) optimizes[name] = updates_weights(order.trace().names[name]);
  const auto updates = [&](Index place) {
    return order[place].kind == OperationKind::kernel && optimizes[order[place].name];
  };
  std::vector<Index> kept;
  Index end = 0;  // of the last training step
  for (std::size_t index = 0; index + 1 < cuts.size(); ++index) {
    if (std::ranges::none_of(std::views::iota(cuts[index], cuts[index + 1]), updates)) continue;
    kept.push_back(cuts[index]);
    end = cuts[index + 1];
  }
  if (2 * kept.size() < cuts.size()) return;
  kept.push_back(end);
  cuts = std::move(kept);
}

// Two loops in a row may share a marker, such as a wait, and no kernel. The one with the most work stays.
void keep_one_loop(const IssueOrder& order, std::vector<Index>& cuts) {
  constexpr std::ptrdiff_t shortest_loop = 8;  // fewer may be of one loop that has a kernel for each size
  constexpr std::size_t most_loops = 4;        // and so may more, as when candidates are tuned
  std::vector<Index> last_launch(order.trace().names.size());
  const auto kernels_of = [&](auto step) {
    return std::views::iota(step[0], step[1]) |
           std::views::filter([&](Index place) { return order[place].kind == OperationKind::kernel; });
  };
  for (auto step = cuts.begin(); step + 1 < cuts.end(); ++step) {
    for (const Index place : kernels_of(step)) last_launch[order[place].name] = place;
  }
  std::vector<std::vector<Index>::iterator> edges{cuts.begin()};
  Index reach = 0;  // of the kernels so far
  for (auto step = cuts.begin(); step + shortest_loop < cuts.end(); ++step) {
    if (reach > 0 && reach < *step && step - edges.back() >= shortest_loop) edges.push_back(step);
    for (const Index place : kernels_of(step)) reach = std::max(reach, last_launch[order[place].name]);
  }
  if (edges.size() > most_loops) return;
  edges.push_back(cuts.end() - 1);
  const auto work_from = [&](std::size_t edge) { return order.work(*edges[edge], *edges[edge + 1]); };
  const std::size_t best = std::ranges::max(std::views::iota(std::size_t{0}, edges.size() - 1), {}, work_from);
  cuts = std::vector(edges[best], edges[best + 1] + 1);
}

}  // namespace

std::vector<Index> cut_into_steps(const IssueOrder& order, const Repeat& repeat) {
  std::vector<Index> cuts = cuts_of(order, repeat);
  if (cuts.size() < 2) return cuts;
  keep_one_loop(order, cuts);
  if (trains(order)) join_evaluations(order, cuts);
  return cuts;
}

}  // namespace dispatchprobe::analysis
