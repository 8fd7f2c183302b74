#include "workload/editing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>

#include "workload/hazards.hpp"
#include "workload/ordering.hpp"

namespace dispatchprobe::workload {
namespace {

bool in_legacy(const Plan& plan, const Step& step) {
  return step.stream != no_index && plan.streams[step.stream].kind == StreamKind::legacy;
}

struct Turn {
  std::size_t stretch = 0;  // between two steps that tie streams together
  std::size_t number = 0;
  std::size_t first_place = 0;  // keeps a turn's steps together

  auto operator<=>(const Turn&) const = default;
};

void append(Steps& to, Steps from) { std::ranges::move(from, std::back_inserter(to)); }

class RunCollector {
 public:
  RunCollector(const Plan& plan, const RunRule& rule)
      : plan_(plan), rule_(rule), legacy_ties_(legacy_orders_others(plan)) {}

  // A run's replacement stands where its last step stood, so nothing is issued earlier than it was.
  Steps rewrite(Steps steps) {
    places_.assign(steps.size(), {});
    for (std::size_t place = 0; place < steps.size(); ++place) take(place, std::move(steps[place]));
    close_all();
    Steps rewritten;
    for (Steps& place : places_) append(rewritten, std::move(place));
    return rewritten;
  }

  std::size_t replaced() const { return replaced_; }

 private:
  struct Run {
    std::vector<std::size_t> places;
    Hazards hazards;
  };

  void take(std::size_t place, Step step) {
    const bool ties_streams =
        step.stream == no_index || step.as<Release>() != nullptr || (legacy_ties_ && in_legacy(plan_, step));
    if (ties_streams) {
      close_all();
    } else if (Run& run = open_[real_stream(plan_, step.stream)]; !rule_.admits(step)) {
      close(run);
    } else {
      if (!run.places.empty() && rule_.continues && !rule_.continues(places_[run.places.front()].front(), step))
        close(run);
      if (rule_.independent && run.hazards.add(plan_, step)) {
        close(run);
        run.hazards.add(plan_, step);
      }
      run.places.push_back(place);
    }
    places_[place].push_back(std::move(step));
  }

  void close(Run& run) {
    if (run.places.size() >= rule_.shortest) {
      Steps steps;
      for (const std::size_t place : run.places) append(steps, std::exchange(places_[place], {}));
      places_[run.places.back()] = rule_.replace(std::move(steps));
      ++replaced_;
    }
    run = {};
  }

  void close_all() {
    for (auto& [stream, run] : open_) close(run);
  }

  const Plan& plan_;
  const RunRule& rule_;
  bool legacy_ties_;
  std::vector<Steps> places_;
  std::map<Index, Run> open_;
  std::size_t replaced_ = 0;
};

}  // namespace

bool legacy_orders_others(const Plan& plan) {
  const std::set<Index> used = streams_used(plan);
  return std::ranges::any_of(used, [&](Index stream) { return plan.streams[stream].kind == StreamKind::legacy; }) &&
         std::ranges::any_of(used, [&](Index stream) { return yields_to_legacy(plan, stream); });
}

Index add_buffer(Plan& plan, Buffer buffer) {
  while (std::ranges::find(plan.buffers, buffer.name, &Buffer::name) != plan.buffers.end()) {
    buffer.name += fmt::format("-{}", plan.buffers.size());
  }
  plan.buffers.push_back(std::move(buffer));
  return static_cast<Index>(plan.buffers.size() - 1);
}

Index add_event(Plan& plan, std::string name) {
  plan.events.push_back(fmt::format("{}-{}", std::move(name), plan.events.size()));
  return static_cast<Index>(plan.events.size() - 1);
}

Index add_stream(Plan& plan, PlanStream stream) {
  plan.streams.push_back(stream);
  return static_cast<Index>(plan.streams.size() - 1);
}

void order_streams(Plan& plan, Steps& steps, Index first, Index then) {
  const Index event = add_event(plan, "edge");
  steps.push_back({first, RecordEvent{event}});
  steps.push_back({then, WaitEvent{event}});
}

void tag_work(Plan& plan) {
  std::uint32_t tags = 0;
  for_each_kernel(plan, [&](Kernel& kernel) { kernel.tag = ++tags; });
  for_each_action<HostWork>(plan, [&](HostWork& work) { work.tag = ++tags; });
}

Slice whole_buffer(const Plan& plan, Index buffer) { return {buffer, 0, plan.buffers[buffer].bytes}; }

Slice part_of(Index buffer, std::uint64_t part, std::uint64_t part_bytes) {
  return {buffer, part * part_bytes, part_bytes};
}

std::set<Index> streams_used(const Plan& plan, const Steps& steps) {
  std::set<Index> used;
  for (const Step& step : steps) {
    if (step.stream != no_index) used.insert(real_stream(plan, step.stream));
  }
  return used;
}

std::set<Index> streams_used(const Plan& plan) {
  std::set<Index> used;
  for (const Steps& steps : plan.threads) used.merge(streams_used(plan, steps));
  return used;
}

bool is_stream_work(const Step& step) {
  return step.stream != no_index && (step.as<Kernel>() || step.as<KernelChain>() || step.as<Copy>() ||
                                     step.as<CopyBatch>() || step.as<Memset>() || step.as<HostWork>());
}

bool take_turns(Plan& plan, const StartsTurn& starts_turn) {
  const bool legacy_ties = legacy_orders_others(plan);
  bool changed = false;
  for (Steps& steps : plan.threads) {
    std::vector<Turn> turns;
    std::map<Index, std::size_t> latest;
    std::size_t stretch = 0;
    for (const Step& step : steps) {
      const std::size_t place = turns.size();
      if (!is_stream_work(step) || (legacy_ties && in_legacy(plan, step))) {
        turns.push_back({stretch + 1});
        stretch += 2;
        latest.clear();
        continue;
      }
      const auto [entry, is_first] = latest.try_emplace(real_stream(plan, step.stream), place);
      const std::size_t previous = std::exchange(entry->second, place);
      Turn turn = is_first ? Turn{stretch, 0, place} : turns[previous];
      if (!is_first && starts_turn(steps[previous], step)) turn = {stretch, turn.number + 1, place};
      turns.push_back(turn);
    }
    if (std::ranges::is_sorted(turns)) continue;
    changed = true;
    std::vector<std::size_t> order(steps.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return turns[index]; });
    Steps reordered;
    for (const std::size_t index : order) reordered.push_back(std::move(steps[index]));
    steps = std::move(reordered);
  }
  return changed;
}

bool issue_breadth_first(Plan& plan) {
  return take_turns(plan, [](const Step&, const Step&) { return true; });
}

bool issue_rotated(Plan& plan) {
  return take_turns(plan, [](const Step& previous, const Step& next) {
    return previous.as<Copy>() != nullptr && next.as<Kernel>() != nullptr;
  });
}

std::size_t replace_runs(Plan& plan, const RunRule& rule) {
  RunCollector collector(plan, rule);
  for (Steps& steps : plan.threads) steps = collector.rewrite(std::move(steps));
  return collector.replaced();
}

}  // namespace dispatchprobe::workload
