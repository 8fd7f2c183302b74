#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/hardware.hpp"
#include "analysis/kernel_names.hpp"
#include "analysis/window/loops.hpp"
#include "base/text.hpp"
#include "model/described.hpp"

// Puts every moment of the run in a phase, and says what each holds.
namespace dispatchprobe::analysis {
namespace {

// Whether a stretch makes things ready: it loads code or allocates, or it comes first and launches nothing.
bool is_setting_up(const Trace& trace, Scope scope, Span span, bool comes_first) {
  const auto first = std::ranges::lower_bound(trace.calls, span.start, {}, &Call::start);
  bool launches = false;
  for (auto call = first; call != trace.calls.end() && call->start < span.end; ++call) {
    if (trace.threads[call->thread].process != scope.process) continue;
    const bool launch = call->kind == CallKind::launch || call->kind == CallKind::graph_launch;
    if (call->kind >= CallKind::allocate || (launch && span_of(*call).length() >= shortest_load)) return true;
    launches = launches || launch;
  }
  return comes_first && !launches;
}

Span hull_of(Span one, Span other) { return {std::min(one.start, other.start), std::max(one.end, other.end)}; }

// The window and all of its scope's operations.
Span span_of_work(const Trace& trace, const SteadyPart& window) {
  Span work = window.span;
  for (const Operation& operation : trace.operations) {
    if (window.scope.holds(trace.streams[operation.stream])) work = hull_of(work, span_of(operation));
  }
  return work;
}

Span with_calls(const Trace& trace, Scope scope, Span span) {
  for (const Call& call : trace.calls) {
    if (trace.threads[call.thread].process == scope.process) span = hull_of(span, span_of(call));
  }
  return span;
}

struct Total {
  Nanos time = 0;
  std::uint64_t count = 0;
};
using Contents = std::map<std::pair<NameId, CopyDirection>, Total>;

// Sets its top kernel, and what took at least half of its busy time.
void name_contents(const Trace& trace, const Contents& contents, Phase& phase) {
  const auto top = std::ranges::max_element(
      contents, {}, [](const auto& entry) { return entry.first.first == no_name ? 0 : entry.second.time; });
  if (phase.kernels > 0) phase.top_kernel = trace.names[top->first.first];
  const auto most = std::ranges::max_element(contents, {}, [](const auto& entry) { return entry.second.time; });
  if (phase.described || most == contents.end() || 2 * most->second.time < phase.busy_ns) return;
  if (10 * phase.busy_ns < length_of(phase) && !phase.steps) return;
  const auto [name, direction] = most->first;
  phase.what = name != no_name                         ? fmt::format("kernel '{}'", short_name(trace.names[name]))
               : direction == CopyDirection::to_device ? counted(most->second.count, "upload")
               : direction == CopyDirection::to_host   ? counted(most->second.count, "download")
                                                       : "";
}

void describe_phases(const Trace& trace, SteadyPart& window) {
  std::vector<Contents> totals(window.phases.size());
  Coverage busy;
  std::size_t index = 0;
  for (const Operation& operation : trace.operations) {
    if (!window.scope.holds(trace.streams[operation.stream])) continue;
    busy.add(span_of(operation));
    while (index + 1 < totals.size() && operation.start >= window.phases[index].end_ns) ++index;
    if (operation.kind == OperationKind::memset) continue;
    window.phases[index].kernels += operation.kind == OperationKind::kernel ? 1 : 0;
    Total& total = totals[index][{operation.name, operation.direction}];
    total = {total.time + span_of(operation).length(), total.count + 1};
  }
  for (index = 0; index < totals.size(); ++index) {
    Phase& phase = window.phases[index];
    phase.busy_ns = busy.within({phase.start_ns, phase.end_ns});
    name_contents(trace, totals[index], phase);
  }
}

RunFigures run_of(const SteadyPart& window, Span working) {
  RunFigures run{.slow_first_steps = window.warm_up};
  for (const Phase& phase : window.phases) {
    if (phase.kind == PhaseKind::start_up) continue;
    const Nanos length = working.within({phase.start_ns, phase.end_ns}).length();
    run.ns += length;
    // In the first, the GPU may be busy with work from before the capture.
    if (phase.described || phase.unrecorded || &phase == window.phases.data()) continue;
    run.one_off_ns += phase.kernels == 0 ? length : phase.steps ? 0 : std::max<Nanos>(0, length - phase.busy_ns);
  }
  return run;
}

}  // namespace

void tile_phases(const Trace& trace, std::vector<Phase> others, SteadyPart& window) {
  others.push_back(phase_of(window));
  others.back().described = true;
  std::ranges::stable_sort(others, {}, &Phase::start_ns);
  const Span working = span_of_work(trace, window);
  const Span run = with_calls(trace, window.scope, working);
  Nanos reached = run.start;
  for (Phase& phase : others) {
    if (phase.start_ns > reached) {
      const bool warms_up = phase.described && window.warm_up > 0;
      const bool sets_up =
          warms_up || is_setting_up(trace, window.scope, {reached, phase.start_ns}, window.phases.empty());
      window.phases.push_back({sets_up ? PhaseKind::start_up : PhaseKind::work, reached, phase.start_ns});
    }
    if (!window.phases.empty()) window.phases.back().end_ns = phase.start_ns;
    reached = phase.end_ns;
    window.phases.push_back(std::move(phase));
  }
  if (run.end > reached) window.phases.push_back({PhaseKind::wind_down, reached, run.end});
  for (Phase& phase : window.phases) {
    if (window.chosen_by_user && !phase.described) phase.kind = PhaseKind::work;
  }
  describe_phases(trace, window);
  const std::optional<Span> unrecorded = unrecorded_stretch(trace, window.scope.process);
  for (Phase& phase : window.phases) {
    phase.unrecorded = unrecorded && !phase.described &&
                       2 * unrecorded->within({phase.start_ns, phase.end_ns}).length() > length_of(phase);
    if (!phase.unrecorded) continue;
    phase = {.start_ns = phase.start_ns,
             .end_ns = phase.end_ns,
             .busy_ns = phase.busy_ns,
             .what = "steps with GPU records off",
             .unrecorded = true};
  }
  window.run = run_of(window, working);
}

}  // namespace dispatchprobe::analysis
