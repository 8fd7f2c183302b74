#include "workload/strategies/shared.hpp"

#include <algorithm>
#include <utility>

#include "workload/limits.hpp"
#include "workload/ordering.hpp"
#include "workload/step_checks.hpp"

namespace dispatchprobe::workload {
namespace {

// From about here on, a copy's time is mostly its bytes.
constexpr std::uint64_t largest_small_copy = 256 * kibibyte;
constexpr std::size_t fewest_small_copies = 4;

bool shares_events(const Plan& plan, std::size_t thread) {
  std::vector<bool> used(plan.events.size());
  const auto event_of = [](const Step& step) {
    return step.as<RecordEvent>() != nullptr ? step.as<RecordEvent>()->event : awaited_event(step);
  };
  for (const Step& step : plan.threads[thread]) {
    if (event_of(step) != no_index) used[event_of(step)] = true;
  }
  for (std::size_t other = 0; other < plan.threads.size(); ++other) {
    const auto uses = [&](const Step& step) { return event_of(step) != no_index && used[event_of(step)]; };
    if (other != thread && std::ranges::any_of(plan.threads[other], uses)) return true;
  }
  return false;
}

bool start_early_in(const Plan& plan, Steps& steps) {
  bool changed = false;
  std::set<Index> ending_in_kernel;
  for (Step& step : steps) {
    if (step.stream == no_index) continue;
    const Index stream = real_stream(plan, step.stream);
    auto* kernel = step.as<Kernel>();
    if (kernel == nullptr || kernel->body != Body::timed) {
      ending_in_kernel.erase(stream);
    } else if (!ending_in_kernel.insert(stream).second && !kernel->early_start) {
      kernel->early_start = changed = true;
    }
  }
  return changed;
}

bool is_tree_loop(const Step& step) {
  const auto* loop = step.as<Conditional>();
  if (loop == nullptr || !loop->loops || loop->body.size() != 1) return false;
  const auto* kernel = loop->body.front().as<Kernel>();
  return kernel != nullptr && kernel->body == Body::tree_level;
}

bool add_guarded(Steps& into, const Step& step, const Condition& condition) {
  const auto* kernel = step.as<Kernel>();
  if (kernel == nullptr || kernel->body != Body::timed || kernel->guard) return false;
  into.emplace_back(step).as<Kernel>()->guard = condition;
  return true;
}

}  // namespace

Step as_graph(Steps body, GraphBuild build) {
  const bool arguments_change = std::ranges::any_of(
      body, [](const Step& step) { return step.as<Kernel>() != nullptr && step.as<Kernel>()->argument_changes; });
  const GraphRefresh update = build == GraphBuild::manual ? GraphRefresh::update_nodes : GraphRefresh::update_graph;
  const Index stream = body.front().stream;
  // The time before the first call is spent on issuing as far as it resembles that between the others.
  Nanos longest_pace = 0;
  for (Step& step : std::span(body).subspan(1)) longest_pace = std::max(longest_pace, std::exchange(step.pace, 0));
  const Nanos pace = std::max<Nanos>(0, std::exchange(body.front().pace, 0) - longest_pace);
  return {.stream = stream,
          .action = Graph{build, arguments_change ? update : GraphRefresh::never, std::move(body)},
          .pace = pace};
}

Rewrites does_not_apply(std::string why_not) { return {.why_not = std::move(why_not)}; }

Rewrites if_changed(bool changed, Plan plan, std::string why_not) {
  if (!changed) return does_not_apply(std::move(why_not));
  Rewrites rewrites;
  rewrites.forms.push_back({std::move(plan)});
  return rewrites;
}

bool wrap_in_graphs(Plan& plan, GraphBuild build) {
  const auto fits = [&](const Step& step) { return fits_in_graph(plan, step); };
  bool changed = false;
  for (std::size_t thread = 0; thread < plan.threads.size(); ++thread) {
    Steps& steps = plan.threads[thread];
    if (steps.size() < smallest_useful_graph || !std::ranges::all_of(steps, fits) || shares_events(plan, thread))
      continue;
    steps = Steps{as_graph(std::move(steps), build)};
    changed = true;
  }
  return wrap_runs_in_graphs(plan, build) || changed;
}

bool wrap_runs_in_graphs(Plan& plan, GraphBuild build) {
  const RunRule runs{.shortest = smallest_useful_graph,
                     .admits = [&](const Step& step) { return is_stream_work(step) && fits_in_graph(plan, step); },
                     .replace = [&](Steps run) { return Steps{as_graph(std::move(run), build)}; }};
  return replace_runs(plan, runs) > 0;
}

bool start_kernels_early(Plan& plan) {
  bool changed = false;
  for (Steps& steps : plan.threads) changed |= start_early_in(plan, steps);
  return changed;
}

bool join_kernels(Plan& plan, Joining joining) {
  RunRule rule;
  rule.admits = [&](const Step& step) {
    const auto* kernel = step.as<Kernel>();
    return kernel != nullptr && kernel->body == Body::timed && !kernel->argument_changes && !kernel->whole_launch &&
           !touches_transient(plan, step);
  };
  rule.continues = [&](const Step& first, const Step& next) {
    const Kernel& one = *first.as<Kernel>();
    const Kernel& other = *next.as<Kernel>();
    return joining == Joining::tail_launch ||
           (one.grid == other.grid && one.block == other.block && one.shared_bytes == other.shared_bytes);
  };
  rule.replace = [&](Steps run) -> Steps {
    Steps chains;
    Nanos joined_ns = 0;
    for (Step& step : run) {
      Kernel& kernel = *step.as<Kernel>();
      joined_ns += kernel.duration;
      if (chains.empty() || (joining != Joining::tail_launch && joined_ns > longest_step)) {
        chains.push_back({step.stream, KernelChain{joining}});
        joined_ns = kernel.duration;
      }
      chains.back().as<KernelChain>()->kernels.emplace_back(std::move(kernel)).early_start = false;
    }
    return chains;
  };
  return replace_runs(plan, rule) > 0;
}

bool reschedule(Plan& plan, Schedule schedule) {
  bool changed = false;
  for (Steps& steps : plan.threads) {
    for (Step& step : steps) {
      const bool was_tree_loop = is_tree_loop(step);
      if (was_tree_loop) step = Step(step.as<Conditional>()->body.front());
      auto* kernel = step.as<Kernel>();
      if (!was_tree_loop && (kernel == nullptr || kernel->body != Body::uneven || kernel->schedule == schedule))
        continue;
      kernel->schedule = schedule;
      changed = true;
    }
  }
  return changed;
}

bool replace_small_copies(Plan& plan, const std::function<bool(const Copy&)>& admits,
                          const std::function<Steps(Index stream, std::vector<Copy>)>& replace) {
  RunRule rule{.shortest = fewest_small_copies, .independent = true};
  rule.admits = [&](const Step& step) {
    const auto* copy = step.as<Copy>();
    if (copy == nullptr || touches_transient(plan, step) || !admits(*copy)) return false;
    const auto& tile = copy->tile;
    return (tile ? tile->row_bytes * tile->rows * tile->layers : copy->from.bytes) <= largest_small_copy;
  };
  rule.continues = [&](const Step& first, const Step& next) {
    const auto kind = [&](const Copy& copy) {
      return std::tuple(plan.buffers[copy.from.buffer].memory, plan.buffers[copy.to.buffer].memory,
                        copy.tile.has_value());
    };
    return kind(*first.as<Copy>()) == kind(*next.as<Copy>());
  };
  rule.replace = [&](const Steps& run) {
    std::vector<Copy> copies;
    for (const Step& step : run) copies.push_back(*step.as<Copy>());
    return replace(run.front().stream, std::move(copies));
  };
  return replace_runs(plan, rule) > 0;
}

void drop_implied_syncs(Plan& plan, Implier implier) {
  for (Steps& steps : plan.threads) {
    Steps kept;
    for (std::size_t place = 0; place < steps.size(); ++place) {
      const auto* sync = steps[place].as<Sync>();
      const bool of_release = place + 1 < steps.size() && steps[place + 1].as<Release>() != nullptr;
      if (sync == nullptr || !sync->implied || of_release != (implier == Implier::release))
        kept.push_back(std::move(steps[place]));
    }
    steps = std::move(kept);
  }
}

bool is_pageable(const Plan& plan, const Copy& copy) {
  return plan.buffers[copy.from.buffer].memory == Memory::pageable ||
         plan.buffers[copy.to.buffer].memory == Memory::pageable;
}

Steps guarded_body(const Conditional& loop) {
  const Slice& flag = loop.condition.flag;
  Steps guarded;
  for (const Step& step : loop.body) {
    const auto* branch = step.as<Conditional>();
    if (branch == nullptr) {
      if (!add_guarded(guarded, step, loop.condition)) return {};
      continue;
    }
    // A kernel has one guard, so the branch's condition must imply the loop's.
    if (branch->loops || branch->condition.flag != flag || (branch->condition.mask & ~loop.condition.mask) != 0)
      return {};
    for (const Step& inner : branch->body) {
      if (!add_guarded(guarded, inner, branch->condition)) return {};
    }
  }
  // A change to the flag in mid-turn would switch off the rest of that turn.
  for (const Step& step : guarded) {
    const Kernel& kernel = *step.as<Kernel>();
    const auto is_flag = [&](const Slice& slice) {
      return slice.buffer == flag.buffer && slice.offset < flag.end() && flag.offset < slice.end();
    };
    if (std::ranges::any_of(kernel.writes, is_flag) || (kernel.counts_down == flag && &step != &guarded.back()))
      return {};
  }
  return guarded;
}

}  // namespace dispatchprobe::workload
