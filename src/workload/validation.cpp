#include "workload/validation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "workload/cost.hpp"
#include "workload/hazards.hpp"
#include "workload/limits.hpp"
#include "workload/ordering.hpp"

namespace dispatchprobe::workload {
namespace {

std::string place_of(const Step& step) {
  return step.line > 0 ? fmt::format("the step on line {}", step.line) : "another step";
}

void check_size(const Plan& plan) {
  std::uint64_t steps = 0;
  std::uint64_t slices = 0;

  for (const Steps& thread : plan.threads) walk(thread, [&](const Step&) { ++steps; });
  const auto count_rows = [&](const Copy& copy) { slices += copy.tile ? copy.tile->rows * copy.tile->layers : 1; };
  const auto count_work = [&](const auto& work) { slices += work.reads.size() + work.writes.size(); };
  for_each_action<Copy>(plan, count_rows);
  for_each_action<CopyBatch>(plan, [&](const CopyBatch& batch) { std::ranges::for_each(batch.copies, count_rows); });
  for_each_action<HostWork>(plan, count_work);
  for_each_kernel(plan, count_work);
  const auto limit = [](std::uint64_t count, std::uint64_t most, std::string_view what) {
    if (count <= most) return;
    throw Flaw{0,
               fmt::format("the workload has {} {}; the limit is {}.", format_count(count), what, format_count(most))};
  };
  if (steps == 0) throw Flaw{0, "the workload has no steps."};
  limit(steps, most_steps, "steps");
  limit(slices, most_slices, "slices and rows");
  limit(plan.streams.size(), most_streams, "streams");
  limit(plan.threads.size(), most_threads, "threads");
  limit(plan.buffers.size(), most_buffers, "buffers");
  limit(thread_stream_pairs(plan), most_thread_stream_pairs, "pairs of a thread and a stream that it uses");
}

void check_bounds(const Plan& plan, const Step& step) {
  for (const Access& access : accesses_of(plan, step)) {
    const Buffer& buffer = plan.buffers[access.slice.buffer];
    if (access.slice.bytes > 0 && access.slice.end() <= buffer.bytes) continue;
    throw Flaw{step.line, fmt::format("bytes {} to {} are no part of buffer '{}', which has {}.", access.slice.offset,
                                      access.slice.end(), buffer.name, buffer.bytes)};
  }
}

void check_waits(const Plan& plan) {
  std::vector<std::vector<IssuedStep>> records(plan.events.size());
  for (std::size_t thread = 0; thread < plan.threads.size(); ++thread) {
    for (const Step& step : plan.threads[thread]) {
      if (const auto* record = step.as<RecordEvent>()) records[record->event].push_back({thread, &step});
    }
  }
  for (std::size_t thread = 0; thread < plan.threads.size(); ++thread) {
    for (const Step& step : plan.threads[thread]) {
      const Index event = awaited_event(step);
      if (event == no_index) continue;
      const std::vector<IssuedStep>& made = records[event];
      if (made.empty()) {
        throw Flaw{step.line,
                   fmt::format("it waits on event '{}', which is never recorded. Add a step that records it, "
                               "outside any graph.",
                               plan.events[event])};
      }
      // Records are listed thread by thread, so the two ends tell whether all are this thread's.
      const bool own = made.front().thread == thread && made.back().thread == thread;
      demand(own || made.size() == 1, step, "an event that another thread waits on may be recorded only once a pass.");
    }
  }
  const IssueOrder order = issue_order(plan);
  if (order.stuck.empty()) return;
  const Step& wait = *order.stuck.front();
  const Index event = awaited_event(wait);
  throw Flaw{wait.line, fmt::format("dependency cycle: it waits on event '{}', which {} can record only after a wait "
                                    "that never ends. Record the event first.",
                                    plan.events[event], place_of(*records[event].front().step))};
}

void check_graph_streams(const Plan& plan) {
  std::map<Index, Index> launched_into;  // a stream that only shapes graphs, and those graphs' stream
  for (const Steps& steps : plan.threads) {
    for (const Step& step : steps) {
      const auto* graph = step.as<Graph>();
      if (graph == nullptr) continue;
      const Index home = real_stream(plan, step.stream);
      for (const Step& inner : graph->body) {
        if (real_stream(plan, inner.stream) == home) continue;
        demand(launched_into.emplace(real_stream(plan, inner.stream), home).first->second == home, inner,
               "graphs in different streams cannot share a side stream.");
      }
    }
  }
  for (const Steps& steps : plan.threads) {
    for (const Step& step : steps) {
      demand(step.stream == no_index || !launched_into.contains(real_stream(plan, step.stream)), step,
             "this stream is a side branch of a graph, so it cannot be used outside it. Declare another stream.");
    }
  }
}

void check_lifetimes(const Plan& plan) {
  std::map<Index, const Step*> live;
  for (const IssuedStep& issued : issue_order(plan).steps) {
    const Step& step = *issued.step;
    if (const auto* allocate = step.as<Allocate>()) {
      const Buffer& buffer = plan.buffers[allocate->buffer];
      demand(buffer.transient && buffer.memory == Memory::device && !buffer.result, step,
             "steps can allocate only device buffers that are no result.");
      demand(live.emplace(allocate->buffer, &step).second, step, "this buffer is allocated already. Release it first.");
    }
    const std::span<const Step> whole(&step, 1);
    walk(whole, [&](const Step& part) {
      for (const Access& access : accesses_of(plan, part)) {
        demand(!plan.buffers[access.slice.buffer].transient || live.contains(access.slice.buffer), part,
               "it uses a buffer that is not allocated at this point.");
      }
    });
    if (const auto* release = step.as<Release>()) {
      demand(live.erase(release->buffer) == 1, step, "it releases a buffer that no step allocated.");
    }
  }
  if (!live.empty()) demand(false, *live.begin()->second, "this buffer is never released. Add a step that does.");
}

void check_clocks(const Steps& steps) {
  const Step* running = nullptr;
  for (const Step& step : steps) {
    const auto* stopwatch = step.as<Stopwatch>();
    if (stopwatch == nullptr) continue;
    demand(stopwatch->stop == (running != nullptr), step, "a thread must start and stop its clock in turn.");
    running = stopwatch->stop ? nullptr : &step;
  }
  if (running != nullptr) demand(false, *running, "this clock is never stopped.");
}

void check_races(const Plan& plan) {
  const auto race = find_race(plan);
  if (!race) return;
  throw Flaw{race->later->line,
             fmt::format("nothing orders it against {}, yet both use buffer '{}' and one writes it. Put them in one "
                         "stream and thread, or order them with an event or a sync.",
                         place_of(*race->earlier), plan.buffers[race->buffer].name)};
}

}  // namespace

std::optional<Flaw> find_flaw(const Plan& plan) {
  try {
    check_size(plan);
    for (const Steps& steps : plan.threads) {
      walk(steps, [&](const Step& step) {
        check_bounds(plan, step);
        check_step(plan, step);
      });
    }
    check_waits(plan);
    check_graph_streams(plan);
    check_lifetimes(plan);
    check_cost(cost_of(plan));
    std::ranges::for_each(plan.threads, check_clocks);
    check_races(plan);
  } catch (const Flaw& flaw) {
    return flaw;
  }
  return std::nullopt;
}

}  // namespace dispatchprobe::workload
