#include "measure/twin_timer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::measure {

Nanos TwinTimer::Timing::median_ns() const {
  std::vector<Nanos> times;
  times.reserve(iterations.size());
  for (const PassTimes& iteration : iterations) times.push_back(iteration.pass_ns);
  return times.empty() ? 0 : quantile(times, 0.5);
}

TwinTimer::TwinTimer(const twin::Twin& twin, std::unique_ptr<Worker> worker, int device)
    : device_(device),
      turn_ns_(twin.recorded_ns),
      iterations_(twin.iterations),
      loops_(twin.loops),
      environment_(twin.plan.environment) {
  const message::Reply reply = worker->ask(message::Start{device, true});
  if (const auto* lack = std::get_if<message::Declined>(&reply))
    throw NoGpu(fmt::format("the GPU cannot be used: {}.", lack->reason));
  const auto& started = std::get<message::Started>(reply);
  room_ = {started.machine.gpus.front(), started.free_device_bytes, platform::available_memory()};
  workers_[environment_] = std::move(worker);
}

TwinTimer::Timing TwinTimer::run(Plan plan, std::uint32_t warm_up, std::uint32_t turns) {
  if (auto misfit = workload::find_misfit(plan, room_)) return {.skipped = std::move(misfit)};
  if (!workers_.contains(plan.environment)) {
    auto started = std::make_unique<Worker>(plan.environment, usual_timeout);
    const message::Reply start = started->ask(message::Start{device_});
    if (const auto* lack = std::get_if<message::Declined>(&start)) return {.skipped = lack->reason};
    workers_[plan.environment] = std::move(started);
  }
  Worker& worker = *workers_.at(plan.environment);
  constexpr Nanos slowest_rewrite = 10;
  worker.set_timeout(usual_timeout + slowest_rewrite * turn_ns_ * (warm_up + turns));
  const message::Reply reply = worker.ask(message::Loop{std::move(plan), warm_up + turns});
  if (const auto* lack = std::get_if<message::Declined>(&reply)) return {.skipped = lack->reason};
  const auto& looped = std::get<message::Looped>(reply);
  return {{looped.turns.begin() + warm_up, looped.turns.end()}, looped.setup_ns};
}

TwinTimer::Timing TwinTimer::time(Plan plan) {
  constexpr Nanos budget = 120 * millisecond;
  constexpr Nanos fewest_turns = 3;
  constexpr Nanos most_turns = 41;
  for (Steps& steps : plan.threads) {
    if (!loops_) steps.push_back({no_index, Sync{}});
  }
  const auto turns = static_cast<std::uint32_t>(std::clamp(budget / turn_ns_, fewest_turns, most_turns));
  Timing timing = run(std::move(plan), turns / 4, turns);
  for (PassTimes& turn : timing.iterations) turn = {turn.pass_ns / iterations_, turn.host_ns / iterations_};
  return timing;
}

// 0 where it cannot be run.
Nanos TwinTimer::time_each(const Steps& part, std::size_t count, bool in_graph) {
  constexpr std::uint32_t turns = 9;
  Steps steps;
  for (std::size_t copy = 0; copy < count; ++copy) steps.insert(steps.end(), part.begin(), part.end());
  if (in_graph) steps = Steps{{0, Graph{.body = steps}}};
  const Timing timing = run({.environment = environment_, .streams = {PlanStream{}}, .threads = {steps}}, turns, turns);
  return timing.median_ns() / static_cast<Nanos>(count);
}

// In a graph, a kernel takes what a tracer would record as its duration.
void TwinTimer::calibrate(twin::Twin& twin) {
  constexpr Nanos spin = 2 * microsecond;
  constexpr Nanos highest_floor = 5 * microsecond;
  const Step kernel{0, Kernel{.duration = spin}};
  const Nanos kernel_ns = time_each({kernel}, 512, true);
  std::optional<Nanos> callback_ns;
  for (Plan* plan : {&twin.plan, &twin.as_recorded}) {
    if (kernel_ns > 0) plan->launch_floor = std::clamp<Nanos>(kernel_ns - spin, 0, highest_floor);
    for (Steps& steps : plan->threads) {
      for (Step& step : steps) {
        auto* work = step.stream == no_index ? nullptr : step.as<HostWork>();
        if (work == nullptr) continue;
        if (!callback_ns) callback_ns = std::max<Nanos>(0, time_each({kernel, {0, HostWork{}}}, 8, false) - kernel_ns);
        work->duration = std::max<Nanos>(0, work->duration - *callback_ns);
      }
    }
  }
}

}  // namespace dispatchprobe::measure
