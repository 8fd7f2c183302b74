#include "measure/pool.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/system.hpp"
#include "report/figures.hpp"
#include "workload/cost.hpp"

namespace dispatchprobe::measure {
namespace {

// One request can run a plan several times: verifying it does, and so does a sample with its untimed pass.
Nanos patience_for(const workload::PassCost& cost) {
  constexpr double slow_step_ns = 50e3;
  constexpr double slow_byte_ns = 1;
  const double pass_ns = cost.serial_ns + cost.steps * slow_step_ns + cost.copied_bytes * slow_byte_ns;
  return static_cast<Nanos>(std::min(8 * pass_ns, 1e14));
}

}  // namespace

Pool::Pool(CudaSettings settings, std::optional<Nanos> timeout) : settings_(std::move(settings)), timeout_(timeout) {
  workers_.try_emplace(settings_, settings_, timeout_.value_or(usual_timeout));
}

void Pool::start(int device) {
  device_ = device;
  first().start({.device = device, .may_take_exclusive_gpu = true});
}

void Pool::start_for(const CudaSettings& settings) {
  const auto [place, is_new] = workers_.try_emplace(settings, settings, timeout_.value_or(usual_timeout));
  if (is_new) place->second.start({.device = device_});
}

void Pool::await() {
  if (const auto* lack = first().refusal()) throw NoGpu(fmt::format("the GPU cannot be used: {}.", lack->reason));
  for (auto& [settings, worker] : workers_) worker.started();
  machine_ = first().started()->machine;
  room_ = {machine_.gpus.front(), first().started()->free_device_bytes, platform::available_memory()};
}

void Pool::load(Candidate& candidate, std::optional<std::uint64_t> expected_checksum) {
  Trial& trial = candidate.trial;
  if (!trial.skipped) trial.skipped = workload::find_misfit(candidate.plan, room_);
  if (trial.skipped) return;
  start_for(candidate.plan.environment);
  Worker& worker = workers_.at(candidate.plan.environment);
  candidate.patience_ns = patience_for(workload::cost_of(candidate.plan, room_.gpu));
  allow(worker, candidate.patience_ns);
  try {
    const auto loaded =
        worker.ask<message::Loaded>(message::Load{candidate.plan, report::trial_name(trial), expected_checksum});
    candidate.number = loaded.number;
    candidate.first_pass_ns = loaded.first_pass_ns;
    trial.verified = loaded.verified;
    trial.setup_ns = loaded.setup_ns;
    trial.occupancy = loaded.occupancy;
  } catch (const Declined& lack) {
    trial.skipped = lack.reason;
  }
}

void Pool::time_round(std::span<Candidate> candidates, std::uint32_t turns) {
  for (auto& [settings, worker] : workers_) {
    std::vector<Candidate*> own;
    for (Candidate& candidate : candidates) {
      if (!candidate.trial.skipped && candidate.plan.environment == settings) own.push_back(&candidate);
    }
    if (own.empty()) continue;
    // Each round starts one plan further on, so that no plan always comes first.
    std::ranges::rotate(own, own.begin() + std::ssize(own.front()->samples) % std::ssize(own));
    message::Time request{.turns = turns};
    Nanos patience_ns = 0;
    for (const Candidate* candidate : own) {
      request.plans.push_back(candidate->number);
      patience_ns += candidate->patience_ns * (1 + turns);
    }
    allow(worker, patience_ns);
    const auto timed = worker.ask<message::Timed>(request);
    for (std::size_t index = 0; index < own.size(); ++index) own[index]->samples.push_back(timed.passes[index]);
  }
}

void Pool::exercise(const Candidate& candidate, Nanos time) {
  constexpr Nanos most_passes = 1000;
  const Nanos passes = std::clamp<Nanos>(time / std::max<Nanos>(1, candidate.first_pass_ns), 1, most_passes);
  Worker& worker = workers_.at(candidate.plan.environment);
  allow(worker, passes * candidate.patience_ns);
  worker.ask<message::Timed>(message::Time{std::vector(static_cast<std::size_t>(passes), candidate.number)});
}

void Pool::unload() {
  for (auto& [settings, worker] : workers_) {
    if (worker.started() != nullptr) worker.ask<message::Done>(message::Unload{});
  }
}

void Pool::stop() {
  for (auto& [settings, worker] : workers_) worker.stop();
}

}  // namespace dispatchprobe::measure
