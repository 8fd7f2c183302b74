#include "twin/twin.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/replay/predictor.hpp"
#include "base/text.hpp"
#include "twin/transcriber.hpp"

namespace dispatchprobe::twin {
namespace {

constexpr std::uint64_t most_operations = 100'000;
constexpr const char* narrow_it = "Choose a shorter part with --range.";

analysis::SteadyPart described_window(const Trace& trace, const analysis::Options& options) {
  for (const analysis::Scope scope : analysis::scopes_of(trace)) {
    if (auto window = analysis::find_window(trace, scope, options)) return std::move(*window);
  }
  throw NoTwin("there is no GPU work to make a twin of. 'dispatchprobe analyze' says what the recording holds.");
}

// What the excerpt's calls issued, and what of the GPU's work in that time they did not.
struct Census {
  std::uint64_t operations = 0;
  std::uint64_t own_kernels = 0;
  std::uint64_t other_kernels = 0;
  std::uint64_t communications = 0;
  std::uint64_t elsewhere = 0;  // on other devices
  std::uint64_t without_call = 0;
  std::uint64_t queued_behind_others = 0;
};

Census census_of(const analysis::Graph& graph, const Excerpt& excerpt) {
  Census census;
  if (excerpt.first_step >= excerpt.end_step) return census;
  const std::size_t end =
      excerpt.end_step < graph.steps.size() ? graph.steps[excerpt.end_step].first_task : graph.tasks.size();
  for (Index index = graph.steps[excerpt.first_step].first_task; index < end; ++index) {
    const analysis::Task& task = graph.tasks[index];
    const Operation& operation = graph.operation(task);
    ++(!graph.on_device(task) ? census.elsewhere : task.step == no_index ? census.without_call : census.operations);
    if (operation.kind == OperationKind::kernel)
      ++(graph.origins[operation.name] == analysis::KernelOrigin::own ? census.own_kernels : census.other_kernels);
    census.communications += task.busy_as == Cause::communication ? 1 : 0;
    const analysis::Link gate = task.gate == no_index ? analysis::Link::stream : graph.edges[task.gate].link;
    census.queued_behind_others += gate == analysis::Link::copy_queue || gate == analysis::Link::channel ? 1 : 0;
  }
  return census;
}

std::vector<std::string> notes_on(const analysis::Graph& graph, const Excerpt& excerpt, const Census& census,
                                  const Transcript& transcript) {
  std::vector<std::string> notes;
  const auto note = [&](std::uint64_t count, std::string_view one, std::string_view many, std::string_view rest) {
    if (count > 0) notes.push_back(fmt::format("{} {}", counted(count, one, many), rest));
  };
  note(excerpt.unlike, "step does", "steps do",
       fmt::format("other work, in up to {}. Only the usual step was measured.",
                   format_duration(excerpt.longest_unlike)));
  note(census.elsewhere, "operation on another GPU is", "operations on other GPUs are", "left out.");
  note(census.without_call, "operation whose call was not recorded is", "operations whose calls were not recorded are",
       "left out.");
  note(census.communications, "communication kernel lasts", "communication kernels last",
       "as long as recorded, which includes waiting for other GPUs.");
  note(transcript.stand_ins, "copy or memset", "copies or memsets",
       "of unknown size, between GPUs or in managed memory became timed kernels.");
  note(transcript.crowded, "kernel that shared the SMs has", "kernels that shared the SMs have",
       "a smaller grid or a shorter time, since spinning kernels wait for room where real ones slow each other down.");
  note(transcript.unknown_waits, "wait names", "waits name",
       "no event in the recording, so streams are ordered only where their timing showed it.");
  if (transcript.long_calls_ns > 0) {
    notes.push_back(
        fmt::format("{} in calls that it cannot repeat, such as allocations with no release, counts as host work, "
                    "which no pool removes.",
                    format_duration(transcript.long_calls_ns)));
  }
  if (!graph.migrations.empty()) notes.emplace_back("Migrations of managed memory count as kernel or host time.");
  return notes;
}

// Launches that block are written down with their waits, so that a strategy can take those away.
CudaSettings queue_settings(const Machine& machine) {
  CudaSettings settings = machine.settings.value_or(CudaSettings{});
  std::erase_if(settings, [](const auto& setting) {
    return setting.first == launch_blocking_variable || std::ranges::count(dispatch_variables, setting.first) == 0;
  });
  return settings;
}

Nanos sum_of_times(const Plan& plan) {
  Nanos sum = 0;
  for (const Steps& steps : plan.threads) walk(steps, [&](const Step& step) { sum += step.pace; });
  for_each_action<HostWork>(plan, [&](const HostWork& work) { sum += work.duration; });
  for_each_kernel(plan, [&](const Kernel& kernel) { sum += kernel.duration; });
  return sum;
}

}  // namespace

Twin make_twin(const Trace& trace, const analysis::Options& options, Extent extent) {
  const analysis::SteadyPart window = described_window(trace, options);
  if (window.paced()) {
    throw NoTwin(
        "the program waits for input between steps, and a twin would run them back to back. To time strategies on one "
        "step, choose it with --from and --to.");
  }
  analysis::Graph graph = analysis::build_graph(trace, with_its_calls(trace, window));
  const UntracedBasis basis = analysis::charge_tracer(graph);
  const Excerpt excerpt = choose_excerpt(graph, window.span, extent);
  const Census census = census_of(graph, excerpt);
  if (census.operations == 0 || excerpt.length <= 0) {
    throw NoTwin(
        "the window lacks the calls that issued its GPU work, so the host's part is unknown. Record the CUDA API as "
        "well or, if the window lies within one launch of a graph, choose a longer one with --range.");
  }
  if (census.operations > most_operations) {
    throw NoTwin(fmt::format("a step has {} operations, and a twin at most {}. {}", format_count(census.operations),
                             format_count(most_operations), narrow_it));
  }
  Transcript untraced = transcribe(graph, excerpt, Pace::untraced);
  Twin twin{.as_recorded = transcribe(graph, excerpt, Pace::recorded).plan,
            .recorded_ns = excerpt.length,
            .iterations = excerpt.iterations,
            .tracer_known = basis != UntracedBasis::upper_bound,
            .stalls_in_calls = 4 * untraced.long_calls_ns > untraced.host_work_ns,
            .loops = window.iterations() > 0 && !window.of_passes,
            .recurs = window.iterations() > 0 || window.chosen_by_user,
            .own_kernels = trace.provenance.framework.empty() && census.own_kernels >= census.other_kernels,
            .of_jax = trace.provenance.framework == "jax",
            .queues_unknown = !trace.machine.settings && census.queued_behind_others > 0,
            .device = window.scope.device,
            .notes = notes_on(graph, excerpt, census, untraced)};
  twin.plan = std::move(untraced.plan);
  twin.names = std::move(untraced.names);
  twin.plan.environment = twin.as_recorded.environment = queue_settings(trace.machine);
  twin.tracer_ns = sum_of_times(twin.as_recorded) - sum_of_times(twin.plan);
  return twin;
}

void fit_to_gpu(Twin& twin, const Gpu& gpu) {
  const auto most_shared = static_cast<std::uint32_t>(
      gpu.shared_bytes_per_block_opt_in.value_or(gpu.shared_bytes_per_block.value_or(48 * kibibyte)));
  bool scaled = false;
  bool serialized = false;
  for (Plan* plan : {&twin.plan, &twin.as_recorded}) {
    for_each_kernel(*plan, [&](Kernel& kernel) {
      scaled |= kernel.shared_bytes > most_shared;
      kernel.shared_bytes = std::min(kernel.shared_bytes, most_shared);
      if (gpu.compute_major < 9) serialized |= std::exchange(kernel.early_start, false);
    });
  }
  if (scaled) {
    twin.notes.push_back(fmt::format("Kernels' shared memory is scaled down to {} a block, the most that this GPU has.",
                                     format_size(most_shared)));
  }
  if (serialized) twin.notes.emplace_back("This GPU cannot start a kernel early, as the recorded one did.");
}

}  // namespace dispatchprobe::twin
