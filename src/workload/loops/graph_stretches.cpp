#include <algorithm>
#include <map>

#include "workload/loops/loop_rewrites.hpp"
#include "workload/ordering.hpp"
#include "workload/step_checks.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

struct Uses {
  std::map<Index, std::size_t> streams;
  std::map<Index, std::size_t> awaited_events;

  void add(std::span<const Step> steps) {
    for (const Step& step : steps) {
      if (step.stream != no_index) ++streams[step.stream];
      if (awaited_event(step) != no_index) ++awaited_events[awaited_event(step)];
    }
  }
};

// A graph is launched into one stream, so what ties a stretch to the steps around it moves to before and after it.
class StretchWrapper {
 public:
  StretchWrapper(Plan& plan, GraphBuild build) : plan_(plan), build_(build) {
    for (const Steps& steps : plan.threads) everywhere_.add(steps);
  }

  void wrap(std::span<const Step> stretch, Steps& into) {
    const Index home = std::ranges::find_if(stretch, is_stream_work)->stream;
    Uses inside;
    inside.add(stretch);
    std::vector<Index> sides;
    for (const auto& [stream, count] : inside.streams) {
      if (stream != home && everywhere_.streams[stream] > count) sides.push_back(stream);
    }
    for (const Index side : sides) order_streams(plan_, into, side, home);

    Steps body;
    std::set<Index> recorded;
    for (Step step : stretch) {
      if (const auto* record = step.as<RecordEvent>()) recorded.insert(record->event);
      if (const auto* wait = step.as<WaitEvent>(); wait != nullptr && !recorded.contains(wait->event)) {
        into.push_back({home, *wait});
        continue;
      }
      step.stream = step.stream == home ? home : branch(home, step.stream);
      body.push_back(std::move(step));
    }
    into.push_back(as_graph(std::move(body), build_));
    into.back().stream = home;

    for (const Index event : recorded) {
      if (everywhere_.awaited_events[event] > inside.awaited_events[event]) into.push_back({home, RecordEvent{event}});
    }
    for (const Index side : sides) order_streams(plan_, into, home, side);
  }

 private:
  Index branch(Index home, Index side) {
    const auto [entry, is_new] = branches_.try_emplace({home, side});
    if (is_new) entry->second = add_stream(plan_, {.priority = plan_.streams[side].priority});
    return entry->second;
  }

  Plan& plan_;
  GraphBuild build_;
  Uses everywhere_;
  std::map<std::pair<Index, Index>, Index> branches_;
};

}  // namespace

// No graph spans a wait, a pageable copy or the host's own work, so each stretch between those gets one.
Rewrites graph_stretches(const Plan& plan, GraphBuild build) {
  const char* why_not = "there is no stretch of five or more operations that a graph can hold";
  Plan rewritten = plan;
  if (legacy_orders_others(plan)) {  // a graph of several streams would drop that order
    const bool changed = wrap_runs_in_graphs(rewritten, build);
    return if_changed(changed, std::move(rewritten), why_not);
  }
  const auto fits = [&](const Step& step) { return fits_in_graph(plan, step); };
  StretchWrapper wrapper(rewritten, build);
  bool changed = false;
  for (std::size_t thread = 0; thread < plan.threads.size(); ++thread) {
    const Steps& steps = plan.threads[thread];
    Steps& wrapped = rewritten.threads[thread] = {};
    for (auto first = steps.begin(); first != steps.end();) {
      const auto end = std::max(std::find_if_not(first, steps.end(), fits), std::next(first));
      if (static_cast<std::size_t>(std::count_if(first, end, is_stream_work)) >= smallest_useful_graph) {
        wrapper.wrap({first, end}, wrapped);
        changed = true;
      } else {
        wrapped.insert(wrapped.end(), first, end);
      }
      first = end;
    }
  }
  return if_changed(changed, std::move(rewritten), why_not);
}

}  // namespace dispatchprobe::workload
