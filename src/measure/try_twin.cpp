#include "measure/try_twin.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "analysis/scope.hpp"
#include "base/text.hpp"
#include "measure/free_gpu.hpp"
#include "measure/twin_trials.hpp"
#include "platform/clock.hpp"
#include "platform/system.hpp"
#include "report/progress.hpp"
#include "workload/files/workload_file.hpp"
#include "workload/files/workload_writer.hpp"
#include "workload/validation.hpp"

namespace dispatchprobe::measure {
namespace {

constexpr double largest_twin_error = 0.15;
constexpr Nanos longest_tried_step = 10 * second;
constexpr const char* choose_less = "Choose a shorter part with --range.";

// With the report still to be made, this keeps the whole to about 5 s for a step of up to 100 ms. A longer step gets
// the time for ten strategies, each of which runs it seven times.
Nanos time_for_trying(const twin::Twin& twin) {
  return 4200 * millisecond + 80 * std::max<Nanos>(0, twin.recorded_ns - 100 * millisecond);
}

twin::Twin sound_twin(const Trace& trace, const analysis::Options& options, twin::Extent extent) {
  twin::Twin twin = twin::make_twin(trace, options, extent);
  if (const auto flaw = workload::find_flaw(twin.plan))
    throw twin::NoTwin(
        fmt::format("the twin is beyond what can be run: {} {}", first_sentence(flaw->message), choose_less));
  return twin;
}

std::string recorded_model(const Trace& trace, const twin::Twin& twin) {
  const Gpu* gpu = analysis::find_gpu(trace, twin.device);
  return gpu == nullptr ? "" : gpu->name;
}

// Where the recording does not say which settings it had, this shell's are the user's way of saying so.
void take_settings_of_shell(const Trace& trace, twin::Twin& twin) {
  const CudaSettings settings = platform::describe_host().settings.value();
  for (const auto& [name, value] : settings) {
    if (!twin.plan.environment.emplace(name, value).second) continue;
    twin.notes.push_back(fmt::format("It ran with this shell's {}={}{}.", name, printable(value),
                                     trace.machine.settings ? ", which the recorded program did not have" : ""));
  }
  twin.as_recorded.environment = twin.plan.environment;
}

void compare_machines(const Trace& trace, const twin::Twin& twin, const Survey& survey, const FreeGpu& chosen,
                      TwinOutcome& outcome) {
  const std::string model = recorded_model(trace, twin);
  if (!model.empty()) outcome.same_gpu = model == outcome.gpu;
  if (outcome.same_gpu != true) {
    outcome.notes.push_back(
        fmt::format("{}. Kernels and long pageable copies keep their recorded times, but launches and other copies are "
                    "this machine's, so the gain of pinning includes any difference in copy speed between the two.",
                    model.empty() ? "The recording does not name its GPU"
                                  : fmt::format("This GPU is not the one that recorded, which was the {}", model)));
  }
  const DriverModel recorded = trace.machine.driver_model;
  const DriverModel here = survey.setups.at(static_cast<std::size_t>(chosen.device.value())).driver_model;
  if (recorded != DriverModel::unknown && here != DriverModel::unknown && recorded != here) {
    outcome.notes.push_back(
        fmt::format("The driver model here is {}, and the recording's was {}.", name_of(here), name_of(recorded)));
  }
  if (!chosen.checked) outcome.notes.emplace_back("NVML does not say whether another process was using this GPU.");
}

std::string why_unlike(const twin::Twin& twin, const TwinOutcome& outcome) {
  const bool is_short = outcome.error() < 0;
  std::string cause = is_short ? "The program waited for something that the recording does not show, tracing slowed "
                                 "its copies, or this machine "
                                 "launches and copies faster."
                               : "This machine may launch or copy more slowly, or the real kernels shared the GPU "
                                 "better than spinning ones can.";
  if (is_short && twin.queues_unknown && !twin.plan.environment.contains(copy_connections_variable) &&
      !twin.plan.environment.contains(connections_variable)) {
    cause = fmt::format(
        "Work waited in hardware queues, and the recording does not hold its connection settings. If the program had "
        "{} or {} set, set the same for this command.",
        connections_variable, copy_connections_variable);
  }
  return fmt::format(
      "at the recorded pace it takes {} and the program took {}: {:.1f}% too {}, where {} is the "
      "limit. {}",
      format_duration(outcome.reproduced_ns.value()), format_duration(outcome.recorded_ns.value()),
      100 * std::abs(outcome.error().value()), is_short ? "short" : "long", format_percent(largest_twin_error), cause);
}

void run_twin(const Trace& trace, const analysis::Options& options, analysis::Tried& tried) {
  const Nanos start = platform::steady_time();
  report::ProgressBar bar;
  bar.show(0, "making a twin");
  twin::Twin twin = sound_twin(trace, options, twin::Extent::enough_to_time);
  TwinOutcome& outcome = tried.outcome;
  outcome.recorded_ns = twin.recorded_ns / twin.iterations;
  if (twin.recorded_ns > longest_tried_step) {
    throw twin::NoTwin(fmt::format("a step would take {}, and the limit is {}. {}", format_duration(twin.recorded_ns),
                                   format_duration(longest_tried_step), choose_less));
  }
  take_settings_of_shell(trace, twin);

  bar.show(0.05, "starting the driver");
  Pool pool(twin.plan.environment);
  auto loading_nvml = std::async(std::launch::async, gpu::Nvml::load);
  const auto survey = pool.first().ask<Survey>(message::Describe{});
  const std::optional<gpu::Nvml> nvml = loading_nvml.get();
  const FreeGpu chosen = find_free_gpu(survey, nvml, recorded_model(trace, twin), twin.device);
  if (!chosen.device) {
    throw twin::NoTwin(
        "another process holds the GPU, and a twin never runs beside other work. Try again once that has ended, or "
        "name a free GPU in CUDA_VISIBLE_DEVICES.");
  }
  pool.start(*chosen.device);
  pool.await();
  twin::fit_to_gpu(twin, pool.room().gpu);
  outcome.gpu = pool.room().gpu.name;
  compare_machines(trace, twin, survey, chosen, outcome);
  outcome.notes.insert(outcome.notes.end(), twin.notes.begin(), twin.notes.end());

  bar.show(0.2, "reproducing the recording");
  fit_overheads(twin, pool);
  outcome.reproduced_ns = time_as_recorded(twin, pool);
  if (std::abs(outcome.error().value_or(1)) > largest_twin_error) throw twin::NoTwin(why_unlike(twin, outcome));
  const Progress progress = [&](double share, std::string_view doing) { bar.show(share, doing); };
  try_strategies(twin, pool, start + time_for_trying(twin), progress, tried);
}

}  // namespace

analysis::Tried try_twin(const Trace& trace, const analysis::Options& options) {
  analysis::Tried tried;
  try {
    run_twin(trace, options, tried);
  } catch (const twin::NoTwin& reason) {
    tried.outcome.why_unused = reason.what();
  }
  return tried;
}

std::string workload_text(const Trace& trace, const analysis::Options& options, bool anonymize) {
  const twin::Twin twin = sound_twin(trace, options, twin::Extent::one_iteration);
  const std::string model = anonymize ? "" : recorded_model(trace, twin);
  workload::WorkloadLabels labels{
      .title = anonymize || trace.provenance.title.empty() ? "twin" : "twin of " + trace.provenance.title,
      .remarks = {
          fmt::format("The timing of {}, which took {} while traced{}. It holds none of the program's code or data.",
                      counted(static_cast<std::uint64_t>(twin.iterations), "step"), format_duration(twin.recorded_ns),
                      model.empty() ? "" : " on the " + model),
          "Run it with: dispatchprobe run --workload FILE"}};
  labels.remarks.insert(labels.remarks.end(), twin.notes.begin(), twin.notes.end());
  if (!twin.tracer_known) labels.remarks.emplace_back("The profiler's cost is unknown, and is still in these times.");
  if (twin.queues_unknown) {
    labels.remarks.push_back(
        fmt::format("Work waited in hardware queues, and the recording does not hold its connection settings. Set {} "
                    "and {} as the program had them.",
                    connections_variable, copy_connections_variable));
  }
  if (!anonymize) labels.names = twin.names;
  std::string text = workload::write_workload(twin.plan, labels);
  if (text.size() > workload::most_workload_file_bytes) {
    throw twin::NoTwin(fmt::format("the twin comes to {}, and a workload file may have {}. {}",
                                   format_size(text.size()), format_size(workload::most_workload_file_bytes),
                                   choose_less));
  }
  return text;
}

}  // namespace dispatchprobe::measure
