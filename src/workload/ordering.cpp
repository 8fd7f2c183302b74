#include "workload/ordering.hpp"

#include <algorithm>
#include <map>

#include "workload/hazards.hpp"

namespace dispatchprobe::workload {
namespace {

// Which of two threads reaches a stream first is chance, so each thread's use of a stream is a lane of its own.
// The threads themselves are the first lanes.
using Lanes = std::vector<std::map<Index, std::size_t>>;

Lanes lanes_of(const Plan& plan) {
  Lanes lanes(plan.threads.size());
  std::size_t next = plan.threads.size();
  for (std::size_t thread = 0; thread < lanes.size(); ++thread) {
    walk(plan.threads[thread], [&](const Step& step) {
      if (step.stream != no_index && lanes[thread].try_emplace(real_stream(plan, step.stream), next).second) ++next;
    });
  }
  return lanes;
}

// Keeps a vector clock for each lane.
class RaceFinder {
 public:
  explicit RaceFinder(const Plan& plan) : plan_(plan), lanes_(lanes_of(plan)), events_(plan.events.size()) {
    const std::size_t count = plan.threads.size() + thread_stream_pairs(plan);
    clocks_.assign(count, Clock(count));
  }

  std::optional<Race> find() {
    for (const IssuedStep& issued : issue_order(plan_).steps) {
      follow(issued.thread, *issued.step, std::nullopt);
      if (race_) break;
    }
    return race_;
  }

 private:
  using Clock = std::vector<std::uint32_t>;
  struct Moment {
    std::size_t lane;
    std::uint32_t tick;
    const Step* step;
  };

  static void join(Clock& into, const Clock& from) {
    for (std::size_t lane = 0; lane < from.size(); ++lane) into[lane] = std::max(into[lane], from[lane]);
  }

  std::size_t lane_of(std::size_t thread, Index stream) const { return lanes_[thread].at(real_stream(plan_, stream)); }

  void enter_stream(std::size_t thread, Index stream) {
    const auto is_legacy = [&](Index which) { return plan_.streams[which].kind == StreamKind::legacy; };
    Clock& clock = clocks_[lane_of(thread, stream)];
    join(clock, clocks_[thread]);
    if (plan_.streams[stream].kind == StreamKind::non_blocking) return;
    for (const auto& [other, lane] : lanes_[thread]) {
      if (is_legacy(stream) ? yields_to_legacy(plan_, other) : is_legacy(other)) join(clock, clocks_[lane]);
    }
  }

  void wait_for_device(std::size_t thread) {
    for (const auto& [stream, lane] : lanes_[thread]) join(clocks_[thread], clocks_[lane]);
  }

  void touch(std::size_t lane, const Step& step) {
    moments_.push_back({lane, ++clocks_[lane][lane], &step});
    hazards_.add(
        moments_.size() - 1, accesses_of(plan_, step),
        [&](std::size_t earlier, const Slice& where) {
          const Moment& moment = moments_[earlier];
          if (!race_ && clocks_[lane][moment.lane] < moment.tick) race_ = Race{moment.step, &step, where.buffer};
        },
        lane);
  }

  // Returns whether the step was one that the host carries out itself.
  bool follow_on_host(std::size_t thread, const Step& step) {
    const auto* allocate = step.as<Allocate>();
    const auto* release = step.as<Release>();
    if (const auto* sync = step.as<Sync>()) {
      if (sync->event != no_index) {
        join(clocks_[thread], events_[sync->event]);
      } else if (step.stream != no_index) {
        join(clocks_[thread], clocks_[lane_of(thread, step.stream)]);
      } else {
        wait_for_device(thread);
      }
    } else if (release != nullptr && !release->pooled) {
      wait_for_device(thread);
    } else if (step.stream != no_index && step.as<Flush>() == nullptr && (allocate == nullptr || allocate->pooled)) {
      return false;
    }
    touch(thread, step);
    if (const auto* record = step.as<RecordEvent>()) events_[record->event] = clocks_[thread];
    return true;
  }

  // `graph_start` is set inside a graph, where the legacy stream orders nothing.
  void follow(std::size_t thread, const Step& step, const std::optional<Clock>& graph_start) {
    if (follow_on_host(thread, step)) return;
    const std::size_t lane = lane_of(thread, step.stream);
    if (graph_start) {
      join(clocks_[lane], *graph_start);
    } else {
      enter_stream(thread, step.stream);
    }
    if (const auto* wait = step.as<WaitEvent>()) join(clocks_[lane], events_[wait->event]);
    touch(lane, step);
    if (const auto* record = step.as<RecordEvent>()) events_[record->event] = clocks_[lane];
    if (const auto* conditional = step.as<Conditional>()) {
      for (const Step& inner : conditional->body) follow(thread, inner, graph_start);
    }
    if (const auto* graph = step.as<Graph>()) {
      const std::optional<Clock> start = clocks_[lane];
      for (const Step& inner : graph->body) follow(thread, inner, start);
      for (const Step& inner : graph->body) join(clocks_[lane], clocks_[lane_of(thread, inner.stream)]);
    }
  }

  const Plan& plan_;
  Lanes lanes_;
  std::vector<Clock> clocks_;
  std::vector<Clock> events_;

  std::vector<Moment> moments_;
  Hazards hazards_;
  std::optional<Race> race_;
};

}  // namespace

Index real_stream(const Plan& plan, Index stream) {
  const StreamKind kind = plan.streams[stream].kind;
  if (kind != StreamKind::legacy && kind != StreamKind::per_thread) return stream;
  return static_cast<Index>(std::ranges::find(plan.streams, kind, &PlanStream::kind) - plan.streams.begin());
}

std::size_t thread_stream_pairs(const Plan& plan) {
  std::size_t pairs = 0;
  for (const auto& of_thread : lanes_of(plan)) pairs += of_thread.size();
  return pairs;
}

bool yields_to_legacy(const Plan& plan, Index stream) {
  const StreamKind kind = plan.streams[stream].kind;
  return kind == StreamKind::blocking || kind == StreamKind::per_thread;
}

IssueOrder issue_order(const Plan& plan) {
  IssueOrder order;
  std::vector<bool> recorded(plan.events.size());
  std::vector<std::size_t> next(plan.threads.size());
  for (bool moved = true; moved;) {
    moved = false;
    for (std::size_t thread = 0; thread < next.size(); ++thread) {
      for (const Steps& steps = plan.threads[thread]; next[thread] < steps.size(); ++next[thread]) {
        const Step& step = steps[next[thread]];
        const Index event = awaited_event(step);
        if (event != no_index && !recorded[event]) break;
        if (const auto* record = step.as<RecordEvent>()) recorded[record->event] = true;
        order.steps.push_back({thread, &step});
        moved = true;
      }
    }
  }
  for (std::size_t thread = 0; thread < next.size(); ++thread) {
    if (next[thread] < plan.threads[thread].size()) order.stuck.push_back(&plan.threads[thread][next[thread]]);
  }
  return order;
}

std::optional<Race> find_race(const Plan& plan) { return RaceFinder(plan).find(); }

}  // namespace dispatchprobe::workload
