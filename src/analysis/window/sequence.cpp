#include <algorithm>
#include <cmath>
#include <functional>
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

std::vector<NameId> kernels_in(const IssueOrder& order, Stretch stretch) {
  std::vector<NameId> names;
  for (Index place = stretch.first; place < stretch.end; ++place) {
    if (order[place].kind == OperationKind::kernel) names.push_back(order[place].name);
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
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
    if (!may_differ && !are_of_one_kind(one, other)) return false;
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
  const std::vector<Index> cuts = cut_into_steps(order, best);
  if (cuts.size() < 2) return std::nullopt;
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
