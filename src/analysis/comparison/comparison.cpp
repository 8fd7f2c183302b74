#include "analysis/comparison/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "analysis/comparison/phase_matching.hpp"
#include "analysis/comparison/step_matching.hpp"
#include "analysis/hardware.hpp"
#include "base/error.hpp"
#include "base/statistics.hpp"
#include "model/described.hpp"

namespace dispatchprobe::analysis {
namespace {

bool within(double tolerance, double left, double right) {
  return std::abs(left - right) <= tolerance * std::max(left, right);
}

// A report, and the number of iterations that its window is taken to hold.
struct Side {
  const Report& report;
  double iterations = 1;

  const Window& window() const { return report.windows.front(); }
  bool traced() const { return !report.windows.empty(); }
  bool timed() const { return report.mode == Mode::passes && !report.trials.empty(); }
  double each(std::uint64_t count) const { return static_cast<double>(count) / iterations; }
  Nanos each(Nanos time) const { return std::llround(static_cast<double>(time) / iterations); }
  Nanos untraced_ns() const { return timed() ? report.trials.front().pass_ns : each(window().untraced_ns); }
  UntracedBasis basis() const { return timed() ? UntracedBasis::measured : window().untraced_basis; }
};

Side side_of(const std::string& file, const Report& report) {
  Side side{report};
  if (!side.traced() && !side.timed()) {
    throw BadInput(fmt::format("{} holds no GPU work to compare. 'dispatchprobe analyze' gives likely reasons.", file));
  }
  if (side.traced()) side.iterations = static_cast<double>(side.window().iterations.value_or(1));
  return side;
}

// Of runs of so many steps. A paced program's waits between them are left out.
std::optional<Percentiles> latency_of(const Side& side, double together) {
  if (side.timed() || !side.report.steps || together != std::round(together)) return std::nullopt;
  const StepFigures& steps = *side.report.steps;
  const auto count = static_cast<std::size_t>(together);
  if (steps.all.size() < count) return std::nullopt;
  if (count == 1) return steps.latency;
  std::vector<Nanos> times;
  for (std::size_t first = 0; first + count <= steps.all.size(); first += count) {
    Nanos time = 0;
    for (const TimedStep& step : std::span(steps.all).subspan(first, count))
      time = steps.paced ? time + step.ns : std::max(time, step.start_ns + step.ns - steps.all[first].start_ns);
    times.push_back(time);
  }
  return Percentiles{percentile(times, 50), percentile(times, 90), percentile(times, 99), percentile(times, 100)};
}

StepWork work_of(const Side& side) {
  StepWork work{
      .kernels = side.each(side.window().kernels), .kernel_ns = side.each(side.window().kernel_ns), .copied_bytes = 0};
  for (const DirectionFigures& copies : side.report.overlap.directions) {
    work.copies += side.each(copies.count);
    if (!copies.bytes) work.copied_bytes.reset();
    if (work.copied_bytes) *work.copied_bytes += side.each(*copies.bytes);
  }
  return work;
}

// Copies count by their bytes, since merging them is a fix. Kernel time is no measure of work: it is the GPU's speed.
std::vector<std::string> changes_in_work(const Sides<StepWork>& work, const Report& before, const Report& after) {
  constexpr double tolerance = 0.02;
  std::vector<std::string> changes;
  if (!within(tolerance, work.before.kernels, work.after.kernels)) {
    changes.push_back(fmt::format("Kernels went from {} to {}.", format_average(work.before.kernels),
                                  format_average(work.after.kernels)));
  }
  const auto& [old_bytes, new_bytes] = std::pair(work.before.copied_bytes, work.after.copied_bytes);
  if (old_bytes && new_bytes && !within(tolerance, *old_bytes, *new_bytes)) {
    changes.push_back(fmt::format("Copied data went from {} to {}.", format_size(std::llround(*old_bytes)),
                                  format_size(std::llround(*new_bytes))));
  }
  if (before.top_kernels.empty() || after.top_kernels.empty()) return changes;
  const auto lacks = [](const Report& report, const std::string& name) {
    return std::ranges::count(report.top_kernels, name, &TopEntry::name) == 0;
  };
  const auto& [old_top, new_top] = std::pair(before.top_kernels.front().name, after.top_kernels.front().name);
  if (lacks(after, old_top) || lacks(before, new_top)) {
    changes.push_back(fmt::format("The top kernel was {} and is now {}.", old_top, new_top));
    return changes;
  }
  const auto name_own_kernels = [&](const Report& report, const Report& other, std::string_view what) {
    constexpr double notable = 0.2;  // of the kernels' time
    for (const TopEntry& kernel : report.top_kernels) {
      if (share_of(kernel.total_ns, report.windows.front().kernel_ns) >= notable && lacks(other, kernel.name))
        changes.push_back(fmt::format("Kernel {} is {}.", kernel.name, what));
    }
  };
  name_own_kernels(before, after, "gone");
  name_own_kernels(after, before, "new");
  return changes;
}

std::vector<LedgerChange> changes_in_ledger(const Side& before, const Side& after) {
  std::map<Cause, Sides<Nanos>> times;
  for (const LedgerEntry& entry : before.window().ledger) times[entry.cause].before = before.each(entry.ns);
  for (const LedgerEntry& entry : after.window().ledger) times[entry.cause].after = after.each(entry.ns);
  std::vector<LedgerChange> changes;
  for (const auto& [cause, ns] : times) {
    if (ns.before != 0 || ns.after != 0) changes.push_back({cause, ns});
  }
  std::ranges::stable_sort(changes, std::greater(),
                           [](const LedgerChange& change) { return std::abs(change.ns.after - change.ns.before); });
  return changes;
}

Fate fate_of(const Sides<std::optional<Level>>& level) {
  if (!level.before) return Fate::appeared;
  if (!level.after) return Fate::fixed;
  if (level.before == level.after) return Fate::remains;
  return level.after == Level::problem ? Fate::worsened : Fate::eased;
}

// The hint on kernels is no fault, so it is neither new nor fixed.
std::vector<FindingChange> changes_in_findings(const Side& before, const Side& after) {
  std::vector<FindingChange> changes;
  const auto note = [&](const Side& side, const Finding& finding) {
    auto change = std::ranges::find(changes, finding.code, &FindingChange::code);
    if (change == changes.end()) change = changes.insert(change, {.code = finding.code});
    change->headline = finding.headline;
    (&side == &before ? change->level.before : change->level.after) = finding.level;
    if (finding.cost_ns)
      (&side == &before ? change->cost_ns.before : change->cost_ns.after) = side.each(*finding.cost_ns);
    change->fate = fate_of(change->level);
  };
  for (const Side* side : {&before, &after}) {
    for (const Finding& finding : side->report.findings) {
      if (finding.area != Area::kernels) note(*side, finding);
    }
    for (const Finding& problem : problems_of_other_phases(side->report)) note(*side, problem);
  }
  std::ranges::stable_sort(changes, {}, [](const FindingChange& change) {
    return std::pair(change.level.before != Level::problem && change.level.after != Level::problem, change.fate);
  });
  return changes;
}

// Empty where the recording does not say. Every report gives the same facts in the same order.
std::vector<std::pair<std::string, std::string>> facts_of(const Report& report) {
  const Machine& machine = report.machine;
  const Gpu gpu = described_gpu(report);
  std::vector<std::pair<std::string, std::string>> facts{
      {"GPU", gpu.name},
      {"SMs", gpu.sm_count ? std::to_string(*gpu.sm_count) : ""},
      {"CPU", machine.cpu},
      {"system", machine.os},
      {"driver model", machine.driver_model == DriverModel::unknown ? "" : std::string(name_of(machine.driver_model))},
      {"driver", machine.driver_version},
      {"CUDA", machine.cuda_version ? format_cuda_version(*machine.cuda_version) : ""},
      {"tracer", std::string(name_of(report.provenance.tracer))}};
  for (const std::string_view variable : dispatch_variables) {
    std::string& value = facts.emplace_back(variable, "").second;
    if (!machine.settings) continue;
    const auto setting = machine.settings->find(std::string(variable));
    value = setting == machine.settings->end() ? "unset" : setting->second;
  }
  return facts;
}

std::vector<MachineChange> changes_in_machine(const Report& before, const Report& after) {
  const auto old_facts = facts_of(before);
  const auto new_facts = facts_of(after);
  std::vector<MachineChange> changes;
  for (std::size_t at = 0; at < old_facts.size(); ++at) {
    const Sides<std::string> value{old_facts[at].second, new_facts[at].second};
    if (!value.before.empty() && !value.after.empty() && value.before != value.after) {
      changes.push_back({old_facts[at].first, value});
    }
  }
  return changes;
}

bool leaves_out_a_sleep(const Report& report) { return report.windows.front().chosen_by.ends_with(less_its_sleep); }

void compare_windows(Comparison& comparison, Side& before, Side& after) {
  const auto [together, mismatch] = match_steps(before.report, after.report);
  before.iterations /= together.before;
  after.iterations /= together.after;
  comparison.mismatch = mismatch;
  comparison.latency = {latency_of(before, together.before), latency_of(after, together.after)};
  // Only one side may have shown that the sleep in its range is a wait, as where the other is a short capture.
  if (leaves_out_a_sleep(before.report) != leaves_out_a_sleep(after.report) &&
      is_paced(before.report) != is_paced(after.report))
    comparison.latency = {};
  comparison.paced = comparison.p99_ns() && (is_paced(before.report) || is_paced(after.report));
  if (together.after > 1) comparison.step = step_noun(before.report);
  if (together.before != together.after) {
    comparison.warnings.push_back(fmt::format(
        "The two recordings repeat differently, so {} steps of {} are set against {} of the other. Name a step with "
        "--range.",
        format_average(together.before * together.after),
        together.after > 1 ? comparison.file.after : comparison.file.before, comparison.step.empty() ? "all" : "one"));
  } else if (mismatch.empty() && before.window().iterations.has_value() != after.window().iterations.has_value()) {
    comparison.warnings.emplace_back(
        "Only one recording repeats, so one step is set against all of the other. Use --range or --whole.");
  }
  for (std::string& change : changes_outside_loops(before.report, after.report))
    comparison.warnings.push_back(std::move(change));
  comparison.work = {work_of(before), work_of(after)};
  comparison.work_changes = changes_in_work(*comparison.work, before.report, after.report);
  if (mismatch.empty()) comparison.ledger = changes_in_ledger(before, after);
  comparison.findings = changes_in_findings(before, after);
}

// A tracer has been seen to double the time that a host takes to issue work, and no more.
std::string doubt_about_tracer(const Side& before, const Side& after) {
  const auto at_stake = [](const Side& side) -> Nanos {
    if (side.basis() != UntracedBasis::upper_bound) return 0;
    Nanos issuing = 0;
    for (const LedgerEntry& entry : side.window().ledger)
      issuing += entry.cause == Cause::host || entry.cause == Cause::launch ? entry.ns : 0;
    const auto launches = static_cast<Nanos>(side.window().kernels);
    return side.each(std::min(issuing / 2, launches * most_cost_per_framework_launch));
  };
  return fmt::format(
      "The tracer's own cost was not measured, and is in these times: up to {} of the first and {} of the second. A "
      "smaller change may be the tracer's alone.",
      format_duration(at_stake(before)), format_duration(at_stake(after)));
}

}  // namespace

Comparison compare(const Sides<std::string>& files, const Report& before, const Report& after) {
  Side old_side = side_of(files.before, before);
  Side new_side = side_of(files.after, after);
  Comparison comparison{.file = files, .step = step_noun(after), .machine = changes_in_machine(before, after)};
  if (old_side.traced() && new_side.traced()) compare_windows(comparison, old_side, new_side);
  comparison.untraced_ns = {old_side.untraced_ns(), new_side.untraced_ns()};
  comparison.basis = {old_side.basis(), new_side.basis()};
  comparison.steps = {old_side.iterations, new_side.iterations};
  const Sides<Nanos> times = comparison.compared_ns();
  if (comparison.mismatch.empty())
    comparison.speedup = share_of(std::max<Nanos>(times.before, 1), std::max<Nanos>(times.after, 1));
  if (comparison.speedup && !comparison.paced && old_side.traced() && new_side.traced()) {
    const std::optional<Sides<Nanos>> loops = time_in_loops(before, after, times, old_side.iterations);
    if (loops && !within(smallest_real_change, share_of(loops->before, loops->after), *comparison.speedup))
      comparison.loops_ns = loops;
  }
  if (old_side.basis() == UntracedBasis::upper_bound || new_side.basis() == UntracedBasis::upper_bound) {
    comparison.warnings.push_back(doubt_about_tracer(old_side, new_side));
  }
  for (const auto& [file, report] : {std::pair(&files.before, &before), std::pair(&files.after, &after)}) {
    for (const std::string& warning : report->warnings) comparison.warnings.push_back(*file + ": " + warning);
  }
  return comparison;
}

}  // namespace dispatchprobe::analysis
