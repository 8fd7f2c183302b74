#include <algorithm>
#include <optional>

#include "workload/hazards.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

// Hides most of the read-backs, and wastes at most seven empty turns.
constexpr std::uint32_t turns_between_checks = 8;

bool check_less_often(Conditional& loop) {
  if (!loop.loops || loop.in_graph || loop.check_every > 1) return false;
  const auto* only = loop.body.size() == 1 ? loop.body.front().as<Kernel>() : nullptr;
  const bool stops_itself = only != nullptr && only->body == Body::tree_level;
  if (!stops_itself) {
    Steps guarded = guarded_body(loop);
    if (guarded.empty()) return false;
    loop.body = std::move(guarded);
  }
  loop.check_every = turns_between_checks;
  return true;
}

// Says whether a step may go ahead of the host work that was postponed.
class Overtaking {
 public:
  void postpone(const Plan& plan, const Step& step) {
    hazards_.add(postponed, accesses_of(plan, step), [](std::size_t, const Slice&) {}, postponed);
  }

  bool admits(const Plan& plan, const Step& step) {
    bool conflicts = false;
    const auto note = [&](std::size_t earlier, const Slice&) { conflicts |= earlier == postponed; };
    const std::span<const Step> whole(&step, 1);
    walk(whole, [&](const Step& part) { hazards_.add(overtaking, accesses_of(plan, part), note, overtaking); });
    return !conflicts;
  }

 private:
  // Each is both an id and a lane.
  static constexpr std::size_t postponed = 0;
  static constexpr std::size_t overtaking = 1;

  Hazards hazards_;
};

// Each wait, with the host work that follows it, moves to behind the next stretch of GPU work.
std::optional<Steps> wait_one_behind(Plan& plan, const Steps& steps) {
  const std::set<Index> streams = streams_used(plan, steps);
  Steps lagging;
  Steps postponed;
  Overtaking overtaking;
  bool just_waited = false;
  bool overtaken = false;
  for (const Step& step : steps) {
    const auto* sync = step.as<Sync>();
    if (sync != nullptr && sync->event == no_index && (step.stream != no_index || streams.size() == 1)) {
      const Index event = add_event(plan, "result");
      lagging.push_back({step.stream != no_index ? step.stream : *streams.begin(), RecordEvent{event}});
      lagging.insert(lagging.end(), postponed.begin(), postponed.end());
      postponed = {{no_index, Sync{event}}};
      overtaking = {};
      just_waited = true;
    } else if (just_waited && step.stream == no_index && step.as<HostWork>() != nullptr) {
      postponed.push_back(step);
      overtaking.postpone(plan, step);
    } else {
      if (step.as<Stopwatch>() != nullptr || !overtaking.admits(plan, step)) return std::nullopt;
      overtaken |= !postponed.empty();
      just_waited = false;
      lagging.push_back(step);
    }
  }
  if (!overtaken) return std::nullopt;
  lagging.insert(lagging.end(), postponed.begin(), postponed.end());
  return lagging;
}

}  // namespace

Rewrites rewrite_defer_sync(const Plan& plan) {
  Plan rewritten = plan;
  bool changed = false;
  for (Steps& steps : rewritten.threads) {
    for (Step& step : steps) {
      if (auto* loop = step.as<Conditional>()) changed |= check_less_often(*loop);
    }
    if (auto lagging = wait_one_behind(rewritten, steps)) {
      steps = std::move(*lagging);
      changed = true;
    }
  }
  return if_changed(changed, std::move(rewritten),
                    "the host never waits before issuing work that does not need the answer");
}

}  // namespace dispatchprobe::workload
