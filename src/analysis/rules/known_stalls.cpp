#include "analysis/rules/known_stalls.hpp"

#include <algorithm>
#include <map>

#include "analysis/attribution/sites.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr double most = 0.5;

// `part` gives the time that counts in the gap before a step.
double share_of_gaps(const Graph& graph, std::span<const Index> stalled, const auto& part) {
  Nanos all = 0;
  Nanos chosen = 0;
  for (const Index index : stalled) {
    all += graph.steps[index].gap;
    chosen += part(graph.steps[index]);
  }
  return share_of(chosen, all);
}

double share_before_polls(const Graph& graph, std::span<const Index> stalled) {
  std::map<Index, Coverage> asleep;
  for (const Sleep& sleep : graph.trace.sleeps) asleep[sleep.thread].add(span_of(sleep));
  return share_of_gaps(graph, stalled, [&](const Step& step) {
    const bool asks_again = step.activity == Activity::other && step.call != no_index &&
                            graph.trace.calls[step.call].kind == CallKind::query;
    return asks_again ? asleep[step.thread].within(gap_of(step)) : 0;
  });
}

// XLA copies a NumPy array to a pinned buffer before it uploads it, with no call to show for that.
double share_in_staging(const Graph& graph, std::span<const Index> stalled) {
  constexpr double staged_bytes_per_ns = 10;  // one core's memcpy
  if (graph.trace.provenance.framework != "jax") return 0;
  std::vector<Span> gaps;
  for (const Index index : stalled) gaps.push_back(gap_of(graph.steps[index]));
  const Coverage stalls = union_of(std::move(gaps));
  double bytes = 0;
  for (const Task& task : graph.tasks) {
    const std::uint64_t size = graph.operation(task).bytes;
    if (task.resource != Resource::upload || task.step == no_index || size == no_bytes) continue;
    const Nanos issued = graph.steps[task.step].start;
    if (stalls.within({issued - longest_wake_up, issued}) > 0) bytes += static_cast<double>(size);
  }
  return std::min(1.0, share_of(static_cast<Nanos>(bytes / staged_bytes_per_ns), stalls.total()));
}

double share_in_paging(const Graph& graph, std::span<const Index> stalled) {
  return share_of_gaps(graph, stalled, [&](const Step& step) { return graph.paging.within(gap_of(step)); });
}

// Whether most of the gaps come between a large download and an upload of the same size.
bool lie_in_round_trips(const Graph& graph, std::span<const Index> stalled) {
  std::vector<Span> trips;
  const Task* download = nullptr;  // a large one, since the last kernel
  for (const Task& task : graph.tasks) {
    const std::uint64_t bytes = graph.operation(task).bytes;
    if (task.busy_as == Cause::kernel) download = nullptr;
    if (bytes == no_bytes || bytes < mebibyte) continue;
    if (task.resource == Resource::download) download = &task;
    if (task.resource == Resource::upload && download != nullptr && graph.operation(*download).bytes == bytes)
      trips.push_back({download->end, task.start});
  }
  const Coverage on_host = union_of(std::move(trips));
  return share_of_gaps(graph, stalled, [&](const Step& step) { return on_host.within(gap_of(step)); }) > most;
}

// NumPy calls __array__ on a GPU's array that it is given, so the host's work is known to need the download.
bool converts_for_numpy(const Graph& graph, std::span<const Index> stalled) {
  Blames gaps;
  for (const Index index : stalled) gaps.push_back({gap_of(graph.steps[index]), graph.steps[index].thread});
  std::ranges::sort(gaps, {}, [](const Blame& gap) { return gap.span.start; });
  const std::vector<Site> sites = sites_of(graph.trace, gaps);
  return !sites.empty() && sites.front().callee.ends_with(".__array__");
}

}  // namespace

bool explain_known_stall(const Subject& subject, std::span<const Index> stalled, Diagnosis& found) {
  if (share_in_paging(subject.graph, stalled) > most) {
    found.summary += " The host was fetching managed memory from the GPU, so its work cannot begin sooner.";
    found.provable = false;
    found.strategy = std::nullopt;
    found.advice = "do that work on the GPU, or on less of the data.";
    found.cost = subject.share(found.idle_ns.value_or(0));
    return true;
  }
  if (lie_in_round_trips(subject.graph, stalled)) {
    found.summary += " That work lies between a download and an upload of the same size.";
    if (converts_for_numpy(subject.graph, stalled)) {
      found.headline = "An array goes to the host and back, while the GPU has nothing to do.";
      found.strategy = std::nullopt;
      found.advice = "keep that array on the GPU: use your framework's functions on it, not NumPy's.";
      found.cost = subject.share(found.idle_ns.value_or(0));
      return true;
    }
    found.obstacles.emplace_back(
        "If it changes what was just downloaded, it cannot begin sooner: do it on the GPU, and keep the data there.");
  }
  double share = share_before_polls(subject.graph, stalled);
  if (share > most) {
    found.headline = "The GPU's work is done long before the host asks again.";
    found.summary += " The host was asleep between two queries.";
    found.provable = found.provable && subject.graph.window.paced();  // else that sleep may set the pace
    found.strategy = StrategyId::events;
    found.advice =
        "wait for the event with cudaEventSynchronize, on another thread if this one must stay free, and do not poll "
        "it with sleeps.";
  } else if (share = share_in_staging(subject.graph, stalled); share > most) {
    found.headline = "JAX copies NumPy arrays to the GPU again in every call.";
    found.summary += " The arrays that were uploaded next are large enough to take that time.";
    found.strategy = StrategyId::pin;
    found.advice = "jax.device_put what does not change once, and the next input before you run this step.";
  } else {
    return false;
  }
  found.cost = share * subject.predictor.gain(Fix::prefetch);
  found.known_gain = found.cost;
  return true;
}

}  // namespace dispatchprobe::analysis
