#include <algorithm>

#include "analysis/ranks/job.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

// Lower than problem_gain, since this time is read off the ranks' kernels, and every GPU of the job loses it.
constexpr double problem_wait = 0.10;

const char* clause_for(LateCause cause) {
  switch (cause) {
    case LateCause::host_stall: return "stalls on the host";
    case LateCause::slower_kernels: return "runs the same kernels more slowly";
    case LateCause::more_work: return "has more work";
    case LateCause::copies: break;
  }
  return "spends longer in copies";
}

bool take_turns(const Job& job, const Fault& fault) {
  return 3 * static_cast<std::size_t>(job.stragglers.front().late_steps) <= 2 * fault.late_steps;
}

std::string headline_for(const Job& job, const Fault& fault) {
  const Straggler& worst = job.stragglers.front();
  if (take_turns(job, fault))
    return fmt::format("The ranks wait for a different one from step to step, which {}.", clause_for(worst.cause));
  return fmt::format("The other ranks wait for {}, which {}.", worst.name, clause_for(worst.cause));
}

std::string who_is_late(const Subject& subject, const Job& job, const Fault& fault) {
  constexpr std::size_t most_named = 3;
  const Straggler& worst = job.stragglers.front();
  const std::string noun = noun_of(subject.graph);
  std::string text = fmt::format(
      "Waiting in collectives costs {} of a {} of {}. In {} of the {} compared, {} arrives last, by {}.",
      format_duration(scaled(fault.step_ns, fault.cost)), noun, format_duration(fault.step_ns), worst.late_steps,
      counted(fault.steps, noun, plural_of(noun)), worst.name, format_duration(worst.late_ns / worst.late_steps));
  std::vector<std::string> others;
  for (const Straggler& other : std::span(job.stragglers).subspan(1)) {
    if (others.size() == most_named) {
      others.push_back(fmt::format("and {} more", format_count(job.stragglers.size() - 1 - most_named)));
      break;
    }
    others.push_back(fmt::format("{} in {}", other.name, other.late_steps));
  }
  return others.empty() ? text : fmt::format("{} Also late: {}.", text, joined(others, ", "));
}

// The gaps that left its GPU idle on the way to a collective that it came late to.
void explain_stall(const Subject& subject, const Job& job, const Fault& fault, Diagnosis& found) {
  const Graph& graph = subject.graph;
  const Coverage approaches = union_of(fault.approaches);
  Tally stalls;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    if (!step.stalled && !step.compiles) continue;
    const Nanos idle = std::min(subject.idle_within(gap_of(step)), approaches.within(gap_of(step)));
    if (idle < graph.dispatch_gap / 2) continue;
    stalls.add(index, idle);
    found.calls.push_back(step.call);
  }
  found.between_calls = true;
  if (4 * stalls.total_ns < job.stragglers.front().late_ns) {
    found.calls.clear();
    found.summary += " Its GPU is idle for that time, in no one long gap of its host.";
    found.advice = "see that rank's other findings, and check that it has as many free cores as the others.";
    return;
  }
  const Step& worst = graph.steps[stalls.worst];
  const Span gap = gap_of(worst);
  found.evidence.insert(found.evidence.end(), {{"start_ns", gap.start}, {"end_ns", gap.end}});
  found.summary += fmt::format(" Its host issues nothing for up to {}{}.", format_duration(gap.length()),
                               place_of(graph, worst, gap, found.evidence));
  found.strategy = job.stragglers.front().share > 0.5 ? StrategyId::prefetch : StrategyId::offload;
  if (take_turns(job, fault)) {
    found.advice =
        "move that work off the loop's thread, or let all ranks do it in the same step. For Python's garbage "
        "collector, call gc.disable(), and then gc.collect() every so many steps.";
  }
}

void explain_work(LateCause cause, const Fault& fault, Diagnosis& found) {
  const auto times = [&](float Effort::* figure) {
    return format_speedup(fault.usual.*figure > 0 ? fault.own.*figure / fault.usual.*figure : 1);
  };
  const Span example = std::ranges::max(fault.approaches, {}, &Span::length);
  found.evidence.insert(found.evidence.end(), {{"start_ns", example.start}, {"end_ns", example.end}});
  if (cause == LateCause::copies) {
    found.summary += fmt::format(" Its copies take {} longer than the usual rank's.",
                                 format_duration(std::llround(fault.own.copy_ns - fault.usual.copy_ns)) + " in all");
    found.advice =
        "compare what it copies with the others, and run 'dispatchprobe check' on its node to test the link.";
    return;
  }
  found.summary += fmt::format(" Its kernels take {} as long as the usual rank's", times(&Effort::kernel_ns));
  if (cause == LateCause::more_work) {
    const bool more_launches = fault.own.kernels * fault.usual.blocks >= fault.own.blocks * fault.usual.kernels;
    found.summary += fmt::format(", with {} as many {}.", times(more_launches ? &Effort::kernels : &Effort::blocks),
                                 more_launches ? "launches" : "blocks");
    found.advice = "deal the work out evenly: give each rank as many tokens, not as many samples, or move layers.";
    return;
  }
  found.summary += ", with no more launches or blocks to account for that.";
  found.advice =
      "run 'dispatchprobe check' on its node, to find a throttled or shared GPU. If that is healthy, look for data "
      "that makes the same launches take longer.";
}

}  // namespace

std::optional<Diagnosis> detect_straggler(const Subject& subject) {
  if (subject.standing == nullptr) return std::nullopt;
  const Job& job = subject.standing->job;
  if (!job.fault) return std::nullopt;
  const Fault& fault = *job.fault;
  const Straggler& worst = job.stragglers.front();
  Diagnosis found{.traits = {.suspect = FindingTraits::Suspect::gpu},
                  .headline = headline_for(job, fault),
                  .summary = who_is_late(subject, job, fault),
                  .evidence = {{"straggler", worst.name},
                               {"cause", std::string(name_of(worst.cause))},
                               {"late_steps", worst.late_steps},
                               {"compared_steps", count_value(fault.steps)},
                               {"late_ns", worst.late_ns}},
                  .provable = false,
                  .cost = fault.cost,
                  .known_gain = fault.replayed ? fault.cost : 0};
  if (worst.rank) found.evidence.emplace_back("rank", std::int64_t{*worst.rank});
  // A single pause among many steps may be a checkpoint.
  found.harms_latency = fault.cost >= problem_wait && (fault.late_steps > 1 || fault.steps <= 2);
  worst.cause == LateCause::host_stall ? explain_stall(subject, job, fault, found)
                                       : explain_work(worst.cause, fault, found);
  return found;
}

}  // namespace dispatchprobe::analysis
