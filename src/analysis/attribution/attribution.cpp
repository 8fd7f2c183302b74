#include "analysis/attribution/attribution.hpp"

#include <algorithm>

namespace dispatchprobe::analysis {
namespace {

Blames blames_of(const Graph& graph, const Finding& finding) {
  std::vector<Index> calls = finding.calls;
  std::erase(calls, no_index);
  std::ranges::sort(calls);
  Blames blames;
  if (!finding.between_calls) {
    for (const Index index : calls) {
      const Call& call = graph.trace.calls[index];
      blames.push_back({span_of(call), call.thread, index});
    }
    return blames;
  }
  for (const Step& step : graph.steps) {
    if (!std::ranges::binary_search(calls, step.call)) continue;
    blames.push_back({gap_of(step), step.thread});
  }
  std::ranges::sort(blames, {}, [](const Blame& blame) { return blame.span.start; });
  return blames;
}

// Native stacks end at the interpreter, so in a Python program it is ranges that name things.
std::optional<std::string> how_to_get_python_names(const Subject& subject, const Report& report) {
  const Trace& trace = subject.trace;
  const bool is_python = trace.processes[subject.graph.window.scope.process].name.starts_with("python");
  const bool names_would_help =
      !trace.stacks.empty() || std::ranges::count(report.findings, Level::problem, &Finding::level) > 0;
  // Libraries open a few ranges of their own.
  Nanos named = 0;
  for (const RangeEntry& range : report.ranges) named += range.depth == 0 ? range.gpu_ns + range.idle_ns : 0;
  if (trace.provenance.tracer != Tracer::dispatchprobe || !is_python || subject.share(named) > 0.25 ||
      !names_would_help)
    return {};
  if (subject.is_pytorch()) {
    return "Python lines are not recorded. To have operators and your own steps named, put these around the loop and "
           "its parts:"
           "\n  with torch.autograd.profiler.emit_nvtx():"
           "\n  with torch.cuda.nvtx.range(\"load batch\"):";
  }
  return "Python lines are not recorded. To have your steps named, install the nvtx package and put this around each:"
         "\n  with nvtx.annotate(\"load batch\"):";
}

}  // namespace

void attribute(const Subject& subject, Report& report) {
  const Trace& trace = subject.trace;
  const bool can_place = !trace.ranges.empty() || !trace.stacks.empty() || !trace.readings.empty();
  std::vector<Blames> blames;
  for (Finding& finding : report.findings) {
    blames.push_back(can_place ? blames_of(subject.graph, finding) : Blames{});
    finding.sites = sites_of(trace, blames.back());
    if (finding.between_calls || finding.code == "launch-bound") finding.context = host_context(subject, blames.back());
    if (finding.area == Area::kernels) finding.context = gpu_context(subject);
  }
  // The ranges of a `run` are its passes, and say nothing more.
  if (!trace.provenance.synthetic) attribute_to_ranges(subject, blames, report);
  report.system = system_figures(subject);
  if (const auto advice = how_to_get_python_names(subject, report)) report.warnings.push_back(*advice);
}

}  // namespace dispatchprobe::analysis
