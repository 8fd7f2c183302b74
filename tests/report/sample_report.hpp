#pragma once

#include "model/report.hpp"

// Made-up reports, for testing how reports are shown and compared.
namespace dispatchprobe::test {

// Ten iterations of 10 ms as traced and 8 ms untraced, which a graph would bring to 2 ms.
inline Report launch_bound_report() {
  Report report{.provenance = {.tracer = Tracer::nsight_systems, .title = "chain.sqlite"},
                .machine = {.driver_model = DriverModel::linux_native, .gpus = {{.name = "Test GPU"}}},
                .totals = {.kernels = 10'000}};
  report.windows = {
      {.start_ns = second,
       .end_ns = second + 100 * millisecond,
       .iterations = 10,
       .chosen_by = "range 'step'",
       .busy_ns = 20 * millisecond,
       .kernels = 10'000,
       .kernel_ns = 20 * millisecond,
       .untraced_ns = 80 * millisecond,
       .untraced_basis = UntracedBasis::typical,
       .ledger = {
           {Cause::kernel, 20 * millisecond}, {Cause::launch, 60 * millisecond}, {Cause::tracer, 20 * millisecond}}}};
  report.findings = {{.code = "launch-bound",
                      .level = Level::problem,
                      .headline = "The GPU waits for launches.",
                      .summary = "1,000 kernels an iteration came late.",
                      .evidence = {{"median_gap_ns", std::int64_t{6000}}},
                      .strategy = "graph",
                      .advice = "capture the iteration.",
                      .cost_ns = 60 * millisecond,
                      .after_ns = 20 * millisecond,
                      .speedup = 4,
                      .basis = Basis::predicted}};
  report.top_kernels = {{"step", 10'000, 20 * millisecond, 0.5}};
  return report;
}

// The same work, with the fix made.
inline Report fixed_report() {
  Report report = launch_bound_report();
  Window& window = report.windows.front();
  window.untraced_ns = 20 * millisecond;
  window.end_ns = window.start_ns + window.untraced_ns;
  window.ledger = {{Cause::kernel, window.untraced_ns}};
  report.findings = {{.code = "kernel-bound", .area = Area::kernels, .headline = "Dispatch is not the limit."}};
  return report;
}

// Frames of 10 ms, of which every 8th takes 80 ms, after start-up and uploads.
inline Report with_steps(Report report, std::int64_t count = 16) {
  StepFigures steps{.name = "frame",
                    .latency = {10 * millisecond, 11 * millisecond, 80 * millisecond, 81 * millisecond}};
  for (std::int64_t index = 0; index < count; ++index) {
    const bool slow = index % 8 == 7;
    const TimedStep step{second + index * 100 * millisecond, (slow ? 80 : 10) * millisecond, slow};
    steps.all.push_back(step);
    if (slow) steps.slow.push_back({index, step.start_ns, step.ns, Cause::host, "save.py:7"});
  }
  report.steps = steps;
  Window& window = report.windows.front();
  window.chosen_by = "range 'frame'";
  report.phases = {{PhaseKind::start_up, 0, second / 2, 0, {}, "loading code"},
                   {PhaseKind::work, second / 2, second, second / 4, {}, "75 uploads"},
                   {PhaseKind::loop, second, window.end_ns, window.busy_ns, count, "", true},
                   {PhaseKind::wind_down, window.end_ns, window.end_ns + millisecond}};
  report.ranges = {{.name = "frame", .count = 16, .gpu_ns = millisecond, .latency = steps.latency},
                   {.name = "load", .depth = 1}};
  return report;
}

inline Trial timed_trial(const char* strategy, Nanos pass_ns, double speedup, double spread = 0.01) {
  return {.strategy = strategy,
          .pass_ns = pass_ns,
          .host_ns = millisecond / 2,
          .speedup = speedup,
          .low = speedup - spread,
          .high = speedup + spread,
          .verified = true};
}

// As `run` makes it: 8 ms a pass, and the given trials after the baseline.
inline Report with_trials(Report report, const std::vector<Trial>& trials) {
  report.provenance.synthetic = true;
  report.mode = Mode::passes;
  report.trials = {timed_trial(baseline_name, 8 * millisecond, 1, 0)};
  report.trials.insert(report.trials.end(), trials.begin(), trials.end());
  return report;
}

}  // namespace dispatchprobe::test
