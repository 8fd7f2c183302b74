#include "analysis/replay/replay.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <utility>

#include "analysis/replay/changes.hpp"

namespace dispatchprobe::analysis {
namespace {

template <typename Value>
using Earliest = std::priority_queue<std::pair<Nanos, Value>, std::vector<std::pair<Nanos, Value>>, std::greater<>>;

// A device's SMs or one of its copy engines: first come, first served.
class Capacity {
 public:
  // Returns when the task starts.
  Nanos admit(Nanos ready, Nanos duration, float share) {
    now_ = std::max(now_, ready);
    while (!running_.empty() && (running_.top().first <= now_ || !fits(share))) {
      now_ = std::max(now_, running_.top().first);
      used_ -= running_.top().second;
      running_.pop();
    }
    running_.emplace(now_ + duration, share);
    used_ += share;
    return now_;
  }

 private:
  // A full grid does not wait for a few stray blocks.
  bool fits(float share) const { return used_ + share <= 1.05 || used_ <= 0.25; }

  Earliest<float> running_;
  double used_ = 0;
  Nanos now_ = 0;
};

// Nodes are the tasks' ends, then each step's submission and return. One whose inputs are not all known yet parks on
// the first that is missing. Tasks then start in the order in which they become ready, as they compete for capacity.
class Simulation {
 public:
  Simulation(const Graph& graph, Fixes fixes)
      : graph_(graph),
        changes_(graph, fixes),
        tasks_(static_cast<Index>(graph.tasks.size())),
        times_(graph.tasks.size() + 2 * graph.steps.size(), no_time),
        first_parked_(times_.size(), no_index),
        next_parked_(times_.size(), no_index) {}

  std::optional<Nanos> run() {
    for (auto node = tasks_; node < times_.size(); ++node) visit(node);
    for (Index node = 0; node < tasks_; ++node) visit(node);
    while (!ready_.empty()) {
      const auto [time, task] = ready_.top();
      ready_.pop();
      start(task, time);
      visit_woken();
    }
    if (std::ranges::find(times_, no_time) != times_.end()) return std::nullopt;
    if (graph_.window.paced()) return time_in_steps();
    Nanos end = !graph_.steps.empty() && graph_.steps.back().activity == Activity::window_end ? times_.back() : 0;
    for (Index task = 0; task < tasks_; ++task) {
      if (times_[task] > end && graph_.on_device(graph_.tasks[task])) end = times_[task];
    }
    return end;
  }

  std::vector<Nanos> task_ends() const { return {times_.begin(), times_.begin() + tasks_}; }

 private:
  Index submission(Index step) const { return tasks_ + 2 * step; }
  Index return_of(Index step) const { return submission(step) + 1; }

  // Input comes when it came, so a fix shows in how much sooner the work before each pause is done.
  Nanos time_in_steps() const {
    Nanos total = graph_.window.working_time();
    std::vector<Index> last_tasks(graph_.trace.threads.size(), no_index);
    const Nanos origin = graph_.window.span.start;
    std::vector<bool> has_steps(graph_.trace.threads.size(), !graph_.window.by_thread);  // helpers pause too
    for (const Iteration& step : graph_.window.steps) {
      if (step.thread != no_index) has_steps[step.thread] = true;
    }
    for (Index index = 0; index < graph_.steps.size(); ++index) {
      const Step& step = graph_.steps[index];
      if (!has_steps[step.thread]) continue;
      Index& task = last_tasks[step.thread];
      if (step.issues) task = (index + 1 < graph_.steps.size() ? graph_.steps[index + 1].first_task : tasks_) - 1;
      if (step.activity != Activity::pause || task == no_index) continue;
      total += std::max(times_[submission(index)] - step.lead, times_[task]) -
               (std::max(step.start, graph_.tasks[task].end) - origin);
      task = no_index;
    }
    return std::max<Nanos>(1, total);
  }

  bool knows(Index node, Index input) {
    if (times_[input] != no_time) return true;
    next_parked_[node] = std::exchange(first_parked_[input], node);
    return false;
  }

  void settle(Index node, Nanos time) {
    times_[node] = std::clamp<Nanos>(time, 0, horizon);
    for (Index parked = first_parked_[node]; parked != no_index; parked = next_parked_[parked])
      woken_.push_back(parked);
  }

  void visit(Index node) {
    woken_.push_back(node);
    visit_woken();
  }

  void visit_woken() {
    while (!woken_.empty()) {
      const Index node = woken_.back();
      woken_.pop_back();
      if (node < tasks_) {
        try_task(node);
      } else if ((node - tasks_) % 2 == 0) {
        try_submission((node - tasks_) / 2);
      } else {
        try_return((node - tasks_) / 2);
      }
    }
  }

  void try_submission(Index index) {
    const Step& step = graph_.steps[index];
    const Index node = submission(index);
    if (step.previous != no_index && !knows(node, return_of(step.previous))) return;
    if (step.handoff != no_index && !knows(node, return_of(step.handoff))) return;
    const StepCost cost = changes_.cost(index);
    const Nanos free = step.previous == no_index ? 0 : times_[return_of(step.previous)];
    const Nanos since = step.handoff == no_index ? free : times_[return_of(step.handoff)];
    settle(node, std::max(free, since + cost.gap) + cost.lead);
  }

  void try_return(Index index) {
    const Index node = return_of(index);
    if (!knows(node, submission(index))) return;
    if (const Step& step = graph_.steps[index]; step.activity == Activity::pause)
      return settle(node, std::max(times_[submission(index)], step.end - graph_.window.span.start));
    const StepCost cost = changes_.cost(index);
    Nanos released = 0;
    if (!cost.waits && cost.deferred != no_index) {
      if (!knows(node, cost.deferred)) return;
      released = times_[cost.deferred];
    }
    if (cost.waits) {
      const Index earlier = cost.awaits_all ? graph_.steps[index].first_task : 0;
      if (done_ < earlier && !knows(node, first_unfinished(earlier))) return;
      if (earlier > 0) released = std::ranges::lower_bound(all_done_, std::pair(earlier, Nanos{0}))->second;
      for (const Index task : graph_.awaited_by(index)) {
        if (!knows(node, task)) return;
        released = std::max(released, times_[task]);
      }
    }
    settle(node, std::max(times_[submission(index)] + std::max<Nanos>(0, cost.tail), released + cost.tail));
  }

  // Parking on the last of them first saves waking up for each in turn.
  Index first_unfinished(Index count) const { return times_[count - 1] == no_time ? count - 1 : done_; }

  void try_task(Index index) {
    const Task& task = graph_.tasks[index];
    Nanos ready = 0;
    if (task.step != no_index) {
      if (!knows(index, submission(task.step))) return;
      ready = times_[submission(task.step)] + task.latency;
    }
    for (const Edge& recorded : graph_.edges_of(index)) {
      const std::optional<Edge> edge = changes_.edge(index, recorded);
      if (!edge) continue;
      if (!knows(index, edge->from)) return;
      ready = std::max(ready, times_[edge->from] + edge->offset);
    }
    ready_.emplace(ready + changes_.hold(task), index);
  }

  void start(Index index, Nanos time) {
    const Task& task = graph_.tasks[index];
    const Nanos duration = changes_.duration(task);
    if (const float share = changes_.share(task); share > 0) {
      const Resource resource =
          graph_.one_copy_engine && task.resource == Resource::download ? Resource::upload : task.resource;
      time = capacities_[{graph_.stream(task).device, resource}].admit(time, duration, share);
    }
    settle(index, time + duration);
    while (done_ < tasks_ && times_[done_] != no_time) {
      last_end_ = std::max(last_end_, times_[done_++]);
      for (; watcher_ < graph_.steps.size() && graph_.steps[watcher_].first_task <= done_; ++watcher_) {
        const Step& step = graph_.steps[watcher_];
        if (step.wait != Wait::none && step.first_task == done_) all_done_.emplace_back(done_, last_end_);
      }
    }
  }

  static constexpr Nanos horizon = std::numeric_limits<Nanos>::max() / 4;  // so that no sum overflows

  const Graph& graph_;
  Changes changes_;
  Index tasks_;
  std::vector<Nanos> times_;  // since the window's start
  std::vector<Index> first_parked_;
  std::vector<Index> next_parked_;
  std::vector<Index> woken_;
  Index done_ = 0;  // the tasks before this one have all ended, the last of them at last_end_
  Nanos last_end_ = 0;
  std::size_t watcher_ = 0;                        // the first step that comes after more tasks than that
  std::vector<std::pair<Index, Nanos>> all_done_;  // done_ and last_end_, wherever a step may wait for them
  Earliest<Index> ready_;
  std::map<std::pair<int, Resource>, Capacity> capacities_;
};

}  // namespace

std::optional<Nanos> replay(const Graph& graph, Fixes fixes) { return Simulation(graph, fixes).run(); }

std::vector<Nanos> replayed_ends(const Graph& graph, Fixes fixes) {
  Simulation simulation(graph, fixes);
  return simulation.run() ? simulation.task_ends() : std::vector<Nanos>{};
}

}  // namespace dispatchprobe::analysis
