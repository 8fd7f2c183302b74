#include "analysis/window/loops.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/kernel_names.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t most_threads_apart = 64;  // each costs a pass over the calls
// Of all operations. A paced thread with fewer is a monitor or a logger, not the program's purpose.
constexpr double least_for_a_paced_thread = 0.1;

// Now and then a frame starts work in another stream, and waits only for its own. It is done when that wait is.
void leave_out_background_work(const IssueOrder& order, std::vector<Iteration>& steps) {
  const Trace& trace = order.trace();
  std::vector<std::pair<Iteration*, const Call*>> outlasted;
  for (Iteration& step : steps) {
    const Index issuer = step.last == no_index ? no_index : trace.operations[step.last].call;
    if (issuer == no_index || step.span.end <= step.calls.end) continue;
    const auto end = std::ranges::lower_bound(trace.calls, step.calls.end, {}, &Call::start);
    const auto wait = std::find_if(std::min(trace.calls.begin() + issuer, end), end, [&](const Call& call) {
      return call.thread == step.thread && is_sync(call.kind) && call.end < trace.operations[step.last].end;
    });
    if (wait != end) outlasted.emplace_back(&step, &*wait);
  }
  if (2 * outlasted.size() > steps.size()) return;  // a pipeline, whose waits are for earlier steps
  for (const auto& [step, wait] : outlasted) {
    step->span.end = std::max(wait->end, step->calls.end);
    step->last = no_index;
  }
}

std::optional<Loop> loop_of_one(const IssueOrder& order) {
  std::optional<Loop> loop = loop_from_ranges(order);
  if (!loop) loop = loop_from_sleeps(order);
  if (!loop) return loop_from_sequence(order);
  if (loop->paced()) leave_out_background_work(order, loop->steps);
  return loop;
}

// Threads that run one loop, each at its own pace.
struct Team {
  Loop loop;
  std::size_t threads = 0;
  std::size_t operations = 0;
};

// The threads that issue work, but no step of the loop.
std::set<Index> helpers_of(const IssueOrder& order, const Loop& loop) {
  std::set<Index> helpers;
  for (std::size_t place = 0; place < order.size(); ++place) helpers.insert(order.thread_of(place));
  helpers.erase(no_index);
  for (const Iteration& step : loop.steps) helpers.erase(step.thread);
  return helpers;
}

// A batch job and the requests beside it may run the same model. Returns a like size that is known, or adds this one.
std::size_t size_class(std::size_t operations, std::vector<std::size_t>& known) {
  constexpr std::size_t unlike = 4;
  const auto like = std::ranges::find_if(
      known, [&](std::size_t other) { return std::max(other, operations) < unlike * std::min(other, operations); });
  return like != known.end() ? *like : known.emplace_back(operations);
}

// A wait on a stream that threads share also sits out what the others have queued since, so it is what ends a step.
void end_steps_with_their_waits(const Trace& trace, Index thread, std::vector<Iteration>& steps) {
  auto step = steps.begin();
  for (const Call& call : trace.calls) {
    if (call.thread != thread || !is_sync(call.kind)) continue;
    while (std::next(step) != steps.end() && std::next(step)->calls.start <= call.start) ++step;
    const bool closes_it = call.start >= step->calls.end && call.start < step->span.end + millisecond;
    if (!closes_it || call.end <= step->span.end) continue;
    step->span.end = call.end;
    if (const auto next = std::next(step); next != steps.end()) next->span.start = next->span.clamp(call.end);
  }
}

// Threads whose steps fill the time, one after another, sleep for each other and not for input.
bool take_turns(const Loop& loop) {
  constexpr double nearly_all = 0.9;
  CoveredTime any;
  for (const Iteration& step : loop.steps) any.add(step.span);
  return share_of(any.total(), span_of_steps(loop.steps).length()) > nearly_all &&
         share_of(any.total(), loop.time_in_steps()) > nearly_all;
}

// Frames or requests on several threads, or on one beside a thread that keeps the GPU busy with something else.
std::optional<Loop> loop_of_threads(const IssueOrder& order) {
  const std::map<Index, IssueOrder> threads = order.by_thread();
  if (threads.size() > most_threads_apart) return std::nullopt;
  // By the steps' range, or else by their commonest kernel and their size.
  std::map<std::tuple<std::string, NameId, std::size_t>, Team> teams;
  std::vector<std::size_t> sizes;
  for (const auto& [thread, own] : threads) {
    std::optional<Loop> loop = loop_of_one(own);
    if (!loop || loop->steps.empty()) continue;
    if (!loop->marked && !loop->paced()) end_steps_with_their_waits(order.trace(), thread, loop->steps);
    const NameId commonest =
        std::ranges::max_element(own.kernels(), {}, [](const auto& kernel) { return kernel.second; })->first;
    Team& team =
        teams[loop->marked ? std::tuple(loop->chosen_by, no_name, std::size_t{0})
                           : std::tuple(std::string(), commonest, size_class(own.size() / loop->steps.size(), sizes))];
    team.operations += own.size();
    if (team.threads++ == 0) {
      team.loop = std::move(*loop);
    } else {
      join(team.loop, *loop);
    }
  }
  for (auto& [key, team] : teams) {
    if (team.threads > 1 && take_turns(team.loop)) team.loop.pauses.clear();
  }
  std::erase_if(teams, [&](const auto& entry) {
    const Team& team = entry.second;
    const double share = share_of(static_cast<Nanos>(team.operations), static_cast<Nanos>(order.size()));
    return team.loop.paced() ? share < least_for_a_paced_thread
                             : (team.threads < 2 && !team.loop.marked) || share < 0.5;
  });
  if (teams.empty()) return std::nullopt;
  Loop& loop = std::ranges::max_element(teams, {}, [](const auto& entry) {
                 return std::pair(entry.second.loop.paced(), entry.second.loop.steps.size());
               })->second.loop;
  loop.by_thread = true;
  if (loop.paced()) {
    const Trace& trace = order.trace();
    std::vector<Pause> own = loop.pauses;
    std::ranges::sort(own, {}, [](const Pause& pause) { return pause.span.end; });
    const bool serve = trace.provenance.framework == "jax";
    for (const Index thread : helpers_of(order, loop))
      join(loop, {.pauses = serve ? pauses_of_servant(trace, thread, own) : pauses_of_helper(trace, thread)});
  }
  return std::move(loop);
}

template <typename Item>
void merge_by_start(std::vector<Item>& items, const std::vector<Item>& more) {
  const auto added = items.insert(items.end(), more.begin(), more.end());
  std::ranges::inplace_merge(items, added, {}, [](const Item& item) { return item.span.start; });
}

}  // namespace

std::optional<Loop> find_loop(const IssueOrder& order) {
  // A backward pass has a thread of its own, but is part of the step.
  std::optional<Loop> loop = trains(order) ? std::nullopt : loop_of_threads(order);
  return loop ? std::move(loop) : loop_of_one(order);
}

Iteration step_of(const IssueOrder& order, std::size_t first, std::size_t end, Nanos start) {
  Iteration step{.span = {start, start},
                 .calls = {order.begun(first), order.begun(end - 1) + 1},
                 .thread = order.thread_of(first),
                 .operations = static_cast<Index>(end - first)};
  for (std::size_t place = first; place < end; ++place) {
    if (order[place].end < step.span.end) continue;
    step.span.end = order[place].end;
    step.last = order.operation(place);
  }
  return step;
}

void join(Loop& loop, const Loop& other) {
  merge_by_start(loop.steps, other.steps);
  merge_by_start(loop.pauses, other.pauses);
  loop.by_thread = true;
}

Span span_of_steps(std::span<const Iteration> steps) {
  const auto end_of = [](const Iteration& step) { return step.span.end; };
  return {steps.front().span.start, end_of(std::ranges::max(steps, {}, end_of))};
}

Nanos median_latency(std::span<const Iteration> steps) {
  std::vector<Nanos> latencies;
  latencies.reserve(steps.size());
  for (const Iteration& step : steps) latencies.push_back(step.span.length());
  return quantile(latencies, 0.5);
}

bool trains(const IssueOrder& order) {
  return std::ranges::any_of(order.kernels(), [&](const auto& kernel) {
    const std::string& name = order.trace().names[kernel.first];
    return updates_weights(name) || computes_gradients(name);
  });
}

}  // namespace dispatchprobe::analysis
