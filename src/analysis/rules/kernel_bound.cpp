#include <algorithm>

#include "analysis/figures/tables.hpp"
#include "analysis/rules/phrases.hpp"
#include "base/shell.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t kernels_to_name = 3;

std::string profiler_command(const Subject& subject, std::span<const TopEntry> top) {
  std::string pattern;
  for (const TopEntry& entry : top) {
    const auto group = std::ranges::find_if(subject.kernels, [&](const KernelGroup& each) {
      return short_name(subject.trace.names[each.name]) == entry.name;
    });
    const std::string function = function_name(subject.trace.names[group->name]);
    if (function.empty() || pattern.find(function) != std::string::npos) continue;
    pattern += (pattern.empty() ? "" : "|") + function;
  }
  if (pattern.empty() || subject.trace.provenance.timed_kernels) return {};
  if (!subject.is_nvidia()) return "profile these kernels with rocprof-compute.";
  const std::string& command = subject.trace.provenance.command;
  return fmt::format("look inside them with Nsight Compute:\n  ncu --set full -k {} -c 10 -o kernels {}",
                     shell_word("regex:" + pattern), command.empty() ? "PROGRAM" : command);
}

}  // namespace

std::optional<Diagnosis> detect_kernel_bound(const Subject& subject) {
  const double communication = subject.booked_share(Cause::communication);
  const double tracer = subject.booked_share(Cause::tracer);
  const double share = tracer < 1 ? (subject.booked_share(Cause::kernel) + communication) / (1 - tracer) : 0;
  if (share < most_of_the_time) return std::nullopt;

  std::vector<KernelGroup> computing(subject.kernels.begin(), subject.kernels.end());
  std::erase_if(computing, [](const KernelGroup& group) { return group.origin == KernelOrigin::communication; });
  if (computing.empty() && communication > 0) return std::nullopt;
  const std::vector<TopEntry> top = top_kernels(subject.trace, computing, kernels_to_name);
  Diagnosis found{.traits = {.suspect = FindingTraits::Suspect::gpu},
                  .headline = "The time is in the kernels, so dispatch is not the limit.",
                  .evidence = {{"kernel_share", share}},
                  .advice = profiler_command(subject, top)};
  found.summary = fmt::format("Kernels take {} of the {}", format_percent(share),
                              subject.graph.window.paced() ? "time inside steps" : "critical path");
  if (tracer >= least_gain) found.summary += " without the tracer's cost";
  if (communication >= least_gain)
    found.summary += fmt::format(", with {} for communication, which includes waiting for other ranks",
                                 format_percent(communication));
  if (top.empty()) {
    found.summary += ". They ran in graphs that were traced whole.";
    return found;
  }
  found.summary += top.size() == 1 && communication < least_gain ? ", all in" : ". Of their time, the most is in";
  for (const TopEntry& entry : top) {
    found.summary += fmt::format("{} '{}'", &entry == top.data() ? "" : ",", entry.name);
    if (top.size() > 1)
      found.summary += fmt::format(" ({})", format_percent(share_of(entry.total_ns, subject.window.kernel_ns)));
  }
  found.summary += ".";
  found.evidence.emplace_back("kernel", top.front().name);
  return found;
}

}  // namespace dispatchprobe::analysis
