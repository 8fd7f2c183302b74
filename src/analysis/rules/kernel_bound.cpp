#include <algorithm>

#include "analysis/figures/tables.hpp"
#include "analysis/rules/phrases.hpp"
#include "base/shell.hpp"
#include "model/counter_words.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t kernels_to_name = 3;

const KernelGroup& group_of(const Subject& subject, const TopEntry& entry) {
  return *std::ranges::find_if(subject.kernels, [&](const KernelGroup& each) {
    return short_name(subject.trace.names[each.name]) == entry.name;
  });
}

// A library's kernel can only be given other work.
const char* advice_for_library(Limit limit) {
  if (limit == Limit::memory) return "move fewer bytes: use a narrower type, or fuse it with its neighbours";
  return limit == Limit::arithmetic ? "do less arithmetic, or do it in a lower precision"
                                    : "give each launch more work";
}

const char* advice_for_limit(const KernelGroup& group) {
  constexpr double divergent_below = 0.5;  // of a warp's threads; bounds checks and reductions idle fewer
  const Bottleneck& bottleneck = *group.bottleneck;
  if (group.origin != KernelOrigin::own) return advice_for_library(bottleneck.limit);
  if (bottleneck.limit != Limit::memory && group.counters.threads_active().value_or(1) < divergent_below)
    return "avoid divergence: most of a warp's threads sit out its instructions, so give them the same path";
  if (bottleneck.limit == Limit::latency)
    return "keep more in flight: more warps, wider or unrolled loads, and fewer barriers and atomics";
  switch (bottleneck.unit) {
    case Counter::dram_throughput:
      return "move fewer bytes: coalesce its accesses, reuse data through shared memory, or use a narrower type";
    case Counter::l2_throughput: return "reuse data through shared memory, and coalesce its accesses";
    case Counter::l1_throughput: return "coalesce its accesses, avoid bank conflicts, and reuse values in registers";
    case Counter::fp64_active: return "use single precision where it will do, literals such as 0.5f included";
    case Counter::special_active: return "take fewer roots, exponentials, divisions and conversions";
    default: return "do less arithmetic, or do it in a lower precision, on the tensor cores if it is a matrix product";
  }
}

// Adds what limits each kernel to the summary, and puts the advice for that before the profiler's command.
void add_limits(const Subject& subject, std::span<const TopEntry> top, Diagnosis& found) {
  if (subject.counters == nullptr || subject.trace.provenance.timed_kernels) return;
  std::vector<std::pair<std::string_view, std::vector<std::string>>> advice;
  for (const TopEntry& entry : top) {
    const std::string name = fmt::format("'{}'", entry.name);
    found.summary += fmt::format(" {} is {}.", top.size() == 1 ? "It" : name,
                                 entry.bottleneck ? describe_limit(*entry.bottleneck)
                                                  : "too short, too rare or too seldom alone for the counters");
    if (!entry.bottleneck) continue;
    const std::string_view words = advice_for_limit(group_of(subject, entry));
    const auto same = std::ranges::find(advice, words, &decltype(advice)::value_type::first);
    (same != advice.end() ? *same : advice.emplace_back(words, std::vector<std::string>())).second.push_back(name);
  }
  std::vector<std::string> parts;
  parts.reserve(advice.size() + 1);
  for (const auto& [words, names] : advice)
    parts.push_back(top.size() == 1 ? std::string(words) : fmt::format("for {}, {}", joined(names, " and "), words));
  if (parts.empty()) return;
  found.advice = joined(parts, "; ") + (found.advice.empty() ? "." : ". Then " + found.advice);
  if (top.front().bottleneck) found.evidence.emplace_back("limit", std::string(name_of(top.front().bottleneck->limit)));
}

std::string profiler_command(const Subject& subject, std::span<const TopEntry> top) {
  std::vector<std::string> functions;
  for (const TopEntry& entry : top) {
    const std::string function = function_name(subject.trace.names[group_of(subject, entry).name]);
    if (std::ranges::count(functions, function) == 0) functions.push_back(function);
  }
  const std::string pattern = joined(functions, "|");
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
  add_limits(subject, top, found);
  return found;
}

}  // namespace dispatchprobe::analysis
