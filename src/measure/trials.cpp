#include "measure/trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "catalog/strategies.hpp"
#include "measure/trial_figures.hpp"
#include "platform/system.hpp"
#include "report/figures.hpp"
#include "workload/cost.hpp"
#include "workload/reading.hpp"
#include "workload/strategies/rewrites.hpp"

namespace dispatchprobe::measure {

struct TrialRunner::Entry {
  Trial trial;
  Plan plan;
  std::uint32_t number = 0;  // in its worker
  std::vector<PassTimes> passes;
};

namespace {

// A round can run every plan twice, and a strategy can be several times slower than the baseline.
Nanos timeout_for(const workload::PassCost& cost, std::size_t plans) {
  constexpr double slow_step_ns = 50e3;
  constexpr double slow_byte_ns = 1;
  const double pass_ns = cost.serial_ns + cost.steps * slow_step_ns + cost.copied_bytes * slow_byte_ns;
  return usual_timeout + static_cast<Nanos>(std::min(8 * static_cast<double>(plans) * pass_ns, 1e17));
}

}  // namespace

std::vector<std::string> parse_strategy_list(std::string_view list) {
  std::vector<std::string> names;
  if (trimmed(list) == "none") return names;
  for (const std::string_view name : split_list(list)) {
    if (std::ranges::find(names, catalog::run_strategy_named(name).name) == names.end()) names.emplace_back(name);
  }
  return names;
}

void require_verified(const std::vector<Trial>& trials) {
  std::vector<std::string> wrong;
  for (const Trial& trial : trials) {
    if (!trial.skipped && !trial.verified) wrong.push_back(report::trial_name(trial));
  }
  if (wrong.empty()) return;
  throw RunFailed(fmt::format(
      "a wrong result came from: {}. Disregard those times, and report this command as a fault.", joined(wrong, ", ")));
}

TrialRunner::TrialRunner(TrialSettings settings, Progress progress)
    : settings_(std::move(settings)), progress_(std::move(progress)) {}

// A strategy that does not apply is listed, with its reason, only if it was asked for by name.
std::vector<TrialRunner::Entry> TrialRunner::choose_entries() const {
  std::vector<Entry> entries{{{baseline_name}, baseline_}};
  for (const catalog::Strategy& strategy : catalog::run_strategies()) {
    const std::string name(strategy.name);
    if (settings_.strategies && std::ranges::count(*settings_.strategies, name) == 0) continue;
    workload::Rewrites rewrites = workload::apply(strategy.rewrite, baseline_);
    for (workload::Rewrite& form : rewrites.forms) entries.push_back({{name, form.variant}, std::move(form.plan)});
    if (rewrites.forms.empty() && settings_.strategies)
      entries.push_back({{.strategy = name, .skipped = rewrites.why_not}});
  }
  return entries;
}

TrialRunner::Slot TrialRunner::start_worker(const CudaSettings& environment, bool may_take_exclusive_gpu,
                                            const std::filesystem::path& recording) const {
  Slot slot{std::make_unique<Worker>(environment, settings_.timeout.value_or(usual_timeout))};
  slot.worker->send(message::Start{settings_.device, may_take_exclusive_gpu, recording.string()});
  return slot;
}

void TrialRunner::start_workers(const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    const CudaSettings& environment = entry.plan.environment;
    if (!entry.trial.skipped && !workers_.contains(environment))
      workers_[environment] = start_worker(environment, false, {});
  }
}

// Nothing is timed while any driver is still starting.
void TrialRunner::await_workers() {
  const auto await = [&](Slot& slot) {
    if (!slot.start) slot.start = slot.worker->receive();
  };
  await(workers_.at(baseline_.environment));
  for (auto& [environment, slot] : workers_) await(slot);
  if (traced_.worker) await(traced_);
}

void TrialRunner::load(Entry& entry, std::uint64_t expected_checksum) {
  entry.trial.skipped = workload::find_misfit(entry.plan, room_);
  if (entry.trial.skipped) return;
  Slot& slot = workers_.at(entry.plan.environment);
  slot.worker->set_timeout(timeout_);
  const bool declined = std::holds_alternative<message::Declined>(*slot.start);
  const message::Reply reply =
      declined ? *slot.start
               : slot.worker->ask(message::Load{entry.plan, report::trial_name(entry.trial), expected_checksum});
  if (const auto* lack = std::get_if<message::Declined>(&reply)) {
    entry.trial.skipped = lack->reason;
    return;
  }
  const auto& loaded = std::get<message::Loaded>(reply);
  entry.number = slot.plans_loaded++;
  entry.trial.verified = loaded.verified;
  entry.trial.setup_ns = loaded.setup_ns;
  entry.trial.occupancy = loaded.occupancy;
}

// Each round starts one plan further on, so that no plan always follows the same other.
void TrialRunner::time_round(std::vector<Entry>& entries, int round) {
  for (auto& [environment, slot] : workers_) {
    std::vector<Entry*> turn;
    for (Entry& entry : entries) {
      if (!entry.trial.skipped && entry.plan.environment == environment) turn.push_back(&entry);
    }
    if (turn.empty()) continue;
    std::ranges::rotate(turn, turn.begin() + round % std::ssize(turn));
    message::Time request;
    for (const Entry* entry : turn) request.plans.push_back(entry->number);
    const message::Reply reply = slot.worker->ask(request);
    if (const auto* lack = std::get_if<message::Declined>(&reply))
      throw RunFailed(fmt::format("a timed pass failed: {}.", lack->reason));
    for (std::size_t index = 0; index < turn.size(); ++index)
      turn[index]->passes.push_back(std::get<message::Timed>(reply).passes[index]);
  }
}

void TrialRunner::time_all(std::vector<Entry>& entries) {
  constexpr Nanos budget = 300 * millisecond;
  constexpr int most_samples = 41;
  int rounds = 1;
  for (int round = 0; round < rounds; ++round) {
    progress_(0.5 + 0.4 * round / rounds, "timing");
    time_round(entries, round);
    if (round > 0) continue;
    Nanos round_ns = 1;
    for (const Entry& entry : entries) round_ns += entry.passes.empty() ? 0 : entry.passes.front().pass_ns;
    rounds = settings_.samples.value_or(
        static_cast<int>(std::clamp<Nanos>(budget / round_ns, fewest_samples, most_samples)));
  }
}

std::vector<Trial> TrialRunner::measure(Plan plan) {
  plan.environment.merge(platform::describe_host().settings.value());  // the plan's own values stand
  if (plan.environment != baseline_.environment) {
    for (auto& [environment, slot] : workers_) slot.worker->stop();
    workers_.clear();
  }
  baseline_ = std::move(plan);

  progress_(0, "starting the driver");
  if (workers_.empty()) workers_[baseline_.environment] = start_worker(baseline_.environment, true, {});
  if (!recording_.empty()) traced_ = start_worker(baseline_.environment, false, recording_);
  std::vector<Entry> entries = choose_entries();

  start_workers(entries);
  await_workers();

  const message::Reply& start = *workers_.at(baseline_.environment).start;
  if (const auto* lack = std::get_if<message::Declined>(&start))
    throw NoGpu(fmt::format("the GPU cannot be used: {}.", lack->reason));
  machine_ = std::get<message::Started>(start).machine;
  room_ = {machine_.gpus.front(), std::get<message::Started>(start).free_device_bytes, platform::available_memory()};
  if (const auto misfit = workload::find_misfit(baseline_, room_)) throw BadInput(*misfit);
  timeout_ = settings_.timeout.value_or(timeout_for(workload::cost_of(baseline_, room_.gpu), entries.size()));
  const std::uint64_t expected_checksum = workload::expected_checksum(baseline_);

  Entry& baseline = entries.front();
  for (std::size_t index = 0; index < entries.size(); ++index) {
    progress_(0.3 + 0.2 * static_cast<double>(index) / static_cast<double>(entries.size()),
              "verifying " + entries[index].trial.strategy);
    if (!entries[index].trial.skipped) load(entries[index], expected_checksum);
    if (baseline.trial.skipped)
      throw BadInput(fmt::format("this GPU cannot run the workload: {}.", *baseline.trial.skipped));
    if (!baseline.trial.verified)
      throw RunFailed("the workload gave a wrong result on the GPU. Check the GPU's health with 'nvidia-smi -q'.");
  }
  time_all(entries);
  for (auto& [environment, slot] : workers_) {
    if (std::exchange(slot.plans_loaded, 0) > 0) slot.worker->ask(message::Unload{});
  }

  std::vector<Trial> trials;
  for (Entry& entry : entries) {
    if (!entry.trial.skipped) work_out_figures(entry.trial, entry.passes, baseline.trial, baseline.passes);
    trials.push_back(entry.trial);
  }
  baseline_pass_ns_ = baseline.trial.pass_ns;
  rank_trials(trials);
  return trials;
}

std::optional<std::string> TrialRunner::record() {
  progress_(0.9, "tracing");
  const auto* lack = std::get_if<message::Declined>(&*traced_.start);
  if (lack != nullptr && lack->gpu_is_exclusive) {
    for (auto& [environment, slot] : workers_) slot.worker->stop();
    workers_.clear();
    traced_.worker->stop();
    std::filesystem::resize_file(recording_, 0);
    traced_ = start_worker(baseline_.environment, true, recording_);
    traced_.start = traced_.worker->receive();
  }
  traced_.worker->set_timeout(timeout_);
  message::Reply reply = *traced_.start;
  const std::uint32_t passes = baseline_pass_ns_ < 200 * millisecond ? 7 : 3;
  if (std::holds_alternative<message::Started>(reply)) reply = traced_.worker->ask(message::Record{baseline_, passes});
  if (const auto* declined = std::get_if<message::Declined>(&reply)) return declined->reason;
  return std::nullopt;
}

}  // namespace dispatchprobe::measure
