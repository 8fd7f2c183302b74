#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include "analysis/attribution/range_names.hpp"
#include "analysis/kernel_names.hpp"
#include "analysis/window/loops.hpp"
#include "analysis/window/repeats.hpp"

// The step is the outermost repetition, unless that is only something that the steps inside it do now and then.
namespace dispatchprobe::analysis {
namespace {

constexpr double least_work_against_best = 0.6;
constexpr double least_work_against_outer = 0.4;
constexpr double same_loop = 0.7;       // two repeats whose lengths are this close mark one loop
constexpr Index fewest_in_a_step = 32;  // operations; a network's layer or a solver's turn has fewer
constexpr double other_work = 0.15;     // of a step's operations, beyond which it is unlike another

struct Stretch {
  Index first = 0;
  Index end = 0;

  Index size() const { return end - first; }
};

Stretch turn_of(const Repeat& repeat, std::size_t index) { return {repeat.place(index), repeat.place(index + 1)}; }

Stretch usual_turn(const Repeat& repeat) {
  std::vector<std::pair<Index, std::size_t>> lengths;
  lengths.reserve(repeat.count);
  for (std::size_t index = 0; index < repeat.count; ++index) lengths.emplace_back(repeat.length(index), index);
  return turn_of(repeat, quantile(lengths, 0.5).second);
}

// How many of the operations of one stretch have no counterpart in another.
Index count_lacking(const IssueOrder& order, Stretch of, Stretch in) {
  std::map<std::pair<NameId, CopyDirection>, Index> counts;
  for (Index place = in.first; place < in.end; ++place) ++counts[{order[place].name, order[place].direction}];
  Index lacking = 0;
  for (Index place = of.first; place < of.end; ++place) {
    Index& count = counts[{order[place].name, order[place].direction}];
    count > 0 ? --count : ++lacking;
  }
  return lacking;
}

std::vector<NameId> kernels_in(const IssueOrder& order, Stretch stretch) {
  std::vector<NameId> names;
  for (Index place = stretch.first; place < stretch.end; ++place) {
    if (order[place].kind == OperationKind::kernel) names.push_back(order[place].name);
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

bool are_alike(const Operation& one, const Operation& other) {
  return one.name == other.name && one.direction == other.direction;
}

// Whether the outer turn is nothing but inner ones. Where there are only a few, their kernels may differ: a library
// picks one for each shape, and a rare choice can come at even distances by chance.
bool is_made_of_turns(const IssueOrder& order, const Repeat& outer, Index period) {
  const Stretch stretch = usual_turn(outer);
  if (stretch.size() % period != 0) return false;
  for (Index place = stretch.first + period; place < stretch.end; ++place) {
    const Operation& one = order[place];
    const Operation& other = order[place - period];
    const bool may_differ = outer.count < many_repeats && one.kind == OperationKind::kernel && one.kind == other.kind;
    if (!may_differ && !are_alike(one, other)) return false;
  }
  return true;
}

// The inner turns that meet this stretch.
std::vector<Stretch> turns_in(const Repeat& inner, Stretch around) {
  std::vector<Stretch> turns;
  for (std::size_t index = 0; index < inner.count; ++index) {
    const Stretch turn = turn_of(inner, index);
    if (turn.end > around.first && turn.first < around.end) turns.push_back(turn);
  }
  return turns;
}

// Whether most outer turns hold a far slower inner one. In a few, that may be a hiccup of the host.
bool has_a_pause(const IssueOrder& order, const Repeat& inner, const Repeat& outer) {
  constexpr std::size_t most_tried = 9;
  const std::size_t tried = std::min(most_tried, outer.count);
  std::size_t with_pause = 0;
  for (std::size_t sample = 0; sample < tried; ++sample) {
    std::vector<Nanos> times;
    for (const Stretch turn : turns_in(inner, turn_of(outer, sample * outer.count / tried)))
      times.push_back(order.finished(turn.end) - order.finished(turn.first));
    const Nanos longest = times.empty() ? 0 : std::ranges::max(times);
    with_pause += longest > 0 && is_far_slower(longest, quantile(times, 0.5)) ? 1 : 0;
  }
  return 2 * with_pause > tried;
}

// Whether the user would count the inner turns, and see what marks the outer ones as a checkpoint, a prefill or a log.
bool is_the_step(const IssueOrder& order, const Repeat& inner, const Repeat& outer) {
  const Stretch usual = usual_turn(inner);
  const Stretch around = usual_turn(outer);
  const std::vector<NameId> own = kernels_in(order, usual);
  const std::vector<NameId> all = kernels_in(order, around);
  const auto optimizes = [&](NameId name) { return updates_weights(order.trace().names[name]); };
  if (std::ranges::any_of(all, optimizes)) return std::ranges::any_of(own, optimizes);
  const bool large = usual.size() >= fewest_in_a_step;
  if (!outer.marker->is_wait && is_made_of_turns(order, outer, usual.size())) {
    // Only the streams differ. JAX deals its copies out over several, and its steps never overlap. A pipeline deals out
    // whole steps, and waits for an older one. Kernels that could run side by side, and do not, are one step.
    const std::optional<std::size_t> first = order.first_kernel(around.first, around.end);
    const bool deals_kernels =
        first && *first + usual.size() < around.end && order[*first].stream != order[*first + usual.size()].stream;
    bool drains = false;
    for (Index place = usual.first + 1; place <= usual.end && place < order.size(); ++place)
      drains = drains || order.finished(place) <= order.begun(place);
    if (deals_kernels) return inner.marker->is_wait && !drains;
    if (drains) return true;
  }
  if (!inner.marker->is_wait) return large && own == all;

  const std::vector<Stretch> turns = turns_in(inner, around);
  if (turns.empty()) return false;
  const auto replaces_work = [&](Stretch turn) { return count_lacking(order, usual, turn) > 0; };
  return (large && (own == all || std::ranges::any_of(turns, replaces_work))) || has_a_pause(order, inner, outer);
}

// The turns of a jax.lax.scan are no steps where the program calls that function again and again.
void drop_turns_of_one_call(const IssueOrder& order, Repeats& found) {
  constexpr std::size_t fewest_calls = 3;
  const Trace& trace = order.trace();
  if (trace.provenance.framework != "jax") return;
  std::map<NameId, std::vector<std::size_t>> sizes;
  for (const Range& range : trace.ranges) {
    if (!order.follows(range.thread) || !trace.names[range.name].starts_with("XlaModule:")) continue;
    if (const std::size_t size = order.issued_before(range.end) - order.issued_before(range.start); size > 0)
      sizes[range.name].push_back(size);
  }
  for (auto& [name, calls] : sizes) {
    const std::size_t usual = quantile(calls, 0.5);
    if (calls.size() < fewest_calls || 2 * usual * calls.size() < order.size()) continue;
    const auto is_inside = [&](const Repeat& each) {
      return each.mean_length() < same_loop * static_cast<double>(usual);
    };
    if (std::ranges::all_of(found.even, is_inside)) continue;
    std::erase_if(found.even, is_inside);
    std::erase_if(found.grouped, is_inside);
  }
}

// Of the markers of the longest loop, a wait is where its iterations really end.
Repeat outermost(std::vector<Repeat> repeats) {
  const double longest = std::ranges::max(repeats, {}, &Repeat::mean_length).mean_length();
  std::erase_if(repeats, [&](const Repeat& repeat) { return repeat.mean_length() < same_loop * longest; });
  return std::ranges::min(repeats, {}, [](const Repeat& repeat) {
    return std::tuple(!repeat.marker->is_wait, ~repeat.count, repeat.place(0));
  });
}

Repeat choose(const IssueOrder& order, const Repeats& found) {
  const auto those = [](std::vector<Repeat> repeats, const auto& keep) {
    std::erase_if(repeats, std::not_fn(keep));
    return repeats;
  };
  const double most_work = std::ranges::max(found.even, {}, &Repeat::work).work;
  Repeat best = outermost(
      those(found.even, [&](const Repeat& each) { return each.work >= least_work_against_best * most_work; }));
  const auto is_inside = [&](const Repeat& each) {
    return each.mean_length() < same_loop * best.mean_length() && each.work >= least_work_against_outer * best.work;
  };
  for (bool descended = true; descended;) {
    descended = false;
    for (const std::vector<Repeat>& inside : {those(found.grouped, is_inside), those(found.even, is_inside)}) {
      if (descended || inside.empty() || !is_the_step(order, outermost(inside), best)) continue;
      best = outermost(inside);
      descended = true;
    }
  }
  // Steps that wait several times each are cut at a wait too.
  for (const Repeat& waits : found.grouped) {
    const bool same = std::abs(waits.mean_length() / best.mean_length() - 1) <= 0.02 && waits.count + 1 >= best.count;
    if (same && !best.marker->is_wait) return waits;
  }
  return best;
}

// How many operations before its marker a step begins. The loop's last step shows it: a b M c a b M c a b M c.
Index offset_of_marker(const IssueOrder& order, const Repeat& repeat) {
  const auto alike = [&](Index one, Index other) { return are_alike(order[one], order[other]); };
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
  std::vector<Index> all{cuts.front()};
  for (const Index end : cuts | std::views::drop(1)) {
    for (Index place = all.back() + least; place + least <= end; ++place) {
      const bool is_between_kernels =
          follows_download(place) && place >= all.back() + least && order.first_kernel(place, place + least);
      if (is_between_kernels && !follows_download(place + 1)) all.push_back(place);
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
  constexpr std::ptrdiff_t fewest_steps = 8;  // fewer may be of one loop that has a kernel for each size
  constexpr std::size_t most_loops = 4;       // and so may more, as when candidates are tuned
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
  for (auto step = cuts.begin(); step + fewest_steps < cuts.end(); ++step) {
    if (reach > 0 && reach < *step && step - edges.back() >= fewest_steps) edges.push_back(step);
    for (const Index place : kernels_of(step)) reach = std::max(reach, last_launch[order[place].name]);
  }
  if (edges.size() > most_loops) return;
  edges.push_back(cuts.end() - 1);
  const auto work_from = [&](std::size_t edge) { return order.work(*edges[edge], *edges[edge + 1]); };
  const std::size_t best = std::ranges::max(std::views::iota(std::size_t{0}, edges.size() - 1), {}, work_from);
  cuts = std::vector(edges[best], edges[best + 1] + 1);
}

}  // namespace

std::optional<Loop> loop_from_sequence(const IssueOrder& order) {
  const std::vector<Marker> markers = markers_of(order);
  Repeats found = find_repeats(order, markers);
  drop_turns_of_one_call(order, found);
  if (found.even.empty()) return std::nullopt;
  const Repeat best = choose(order, found);
  Loop loop{.chosen_by = "repeating operations"};
  // With no wait to end each one, the layers of a single forward pass look just like steps.
  if (!best.marker->is_wait && !order.trace().provenance.framework.empty() && !trains(order))
    loop.chosen_by += ", which may be a model's layers";
  std::vector<Index> cuts = cuts_of(order, best);
  if (cuts.size() < 2) return std::nullopt;
  keep_one_loop(order, cuts);
  if (trains(order)) join_evaluations(order, cuts);
  std::vector<Nanos> lead_ins;  // how long the GPU waits for each step's first call
  loop.steps.reserve(cuts.size() - 1);
  for (std::size_t index = 0; index + 1 < cuts.size(); ++index) {
    Iteration& step =
        loop.steps.emplace_back(step_of(order, cuts[index], cuts[index + 1], order.finished(cuts[index])));
    lead_ins.push_back(Span{step.span.start, step.calls.start}.length());
  }
  // A longer wait before the first is set-up. After a step with more work, such as a checkpoint's downloads, it is the
  // end of that work, unless the next step's code is compiled in it.
  const auto compiling = time_in_compilers(order.trace());
  const Nanos usual = quantile(lead_ins, 0.5);
  for (std::size_t index = 0; index < loop.steps.size(); ++index) {
    Iteration& step = loop.steps[index];
    if (index > 0 && loop.steps[index - 1].operations <= step.operations) continue;
    const auto fills_wait = [&](const Coverage& of_thread) {
      return of_thread.within({step.span.start, step.calls.start}) > 0;
    };
    if (index > 0 && std::ranges::any_of(compiling | std::views::values, fills_wait)) continue;
    if (step.calls.start - usual <= step.span.start) continue;
    step.span.start = step.calls.start - usual;
    if (index > 0) loop.steps[index - 1].span.end = step.span.start;
  }
  return loop;
}

}  // namespace dispatchprobe::analysis
