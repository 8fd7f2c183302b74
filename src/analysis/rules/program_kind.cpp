#include "analysis/rules/program_kind.hpp"

#include <algorithm>
#include <map>

#include "analysis/attribution/sites.hpp"
#include "analysis/kernel_names.hpp"
#include "analysis/window/sleeps.hpp"

namespace dispatchprobe::analysis {
namespace {

std::string_view callee_of(const Trace& trace, Index call) {
  const Frame* frame = frame_of_call(trace, call);
  return frame == nullptr ? std::string_view() : trace.names[frame->callee];
}

// It slept in the middle of a library call that launches, while another thread ran. JAX's own threads do that too.
bool waits_for_interpreter(const Graph& graph, const Step& step, const Site& site) {
  const Trace& trace = graph.trace;
  const auto is_at_the_site = [&](const Step& beside) {
    const Frame* frame = frame_of_call(trace, beside.call);
    return frame != nullptr && frame->line == site.line && trace.names[frame->callee] == site.callee;
  };
  const bool in_a_call =
      is_at_the_site(step) || (step.previous != no_index && is_at_the_site(graph.steps[step.previous]));
  return in_a_call && trace.provenance.framework != "jax" && sleeps_for_others(graph, step);
}

double share_in_xla_loops(const Graph& graph) {
  Coverage loops;
  for (const Range& range : graph.trace.ranges) {
    const std::string& name = graph.trace.names[range.name];
    if (name.starts_with("Thunk") && name.find("while") != std::string::npos) loops.add(span_of(range));
  }
  const auto inside = [&](const Step& step) { return step.issues && loops.within(span_of(step)) > 0; };
  return share_of(std::ranges::count_if(graph.steps, inside),
                  std::ranges::count_if(graph.steps, [](const Step& step) { return step.issues; }));
}

bool is_in_collector(const std::optional<Site>& site) { return site && site->callee == "gc.collect"; }

}  // namespace

bool sleeps_for_others(const Graph& graph, const Step& step) {
  const auto launches = [&](const Task& task) {
    return task.step != no_index && graph.steps[task.step].thread == step.thread && task.busy_as == Cause::kernel;
  };
  if (std::ranges::none_of(graph.tasks, launches))
    return false;  // one that only copies always sleeps until it is asked
  // The load during one short sleep is rough, so those of its whole step are pooled.
  const SteadyPart& window = graph.window;
  const Span gap = gap_of(step);
  const Span whole = window.steps.empty() ? gap : window.steps[window.iteration_at(gap.start + step.gap / 2)].span;
  Nanos in_gap = 0;
  Nanos asleep = 0;
  double work = 0;
  for (const Sleep& sleep : graph.trace.sleeps) {
    if (sleep.thread != step.thread || !span_of(sleep).meets(whole)) continue;
    const Nanos length = span_of(sleep).within(whole).length();
    in_gap += span_of(sleep).within(gap).length();
    asleep += length;
    work += work_for_sleeper(graph.trace, sleep).value_or(0) * static_cast<double>(length);
  }
  return 2 * in_gap > step.gap && work >= busy_producer * static_cast<double>(asleep);
}

bool collects_garbage(const Graph& graph, const Step& step) {
  return is_in_collector(python_site_during(graph.trace, step.thread, gap_of(step)));
}

std::string advice_for_unmovable_work(const Graph& graph, const Step& step) {
  const std::optional<Site> site = python_site_during(graph.trace, step.thread, gap_of(step));
  if (site && waits_for_interpreter(graph, step, *site)) {
    return "another thread seems to hold Python's interpreter lock meanwhile: run that thread's work in another "
           "process, as with ProcessPoolExecutor.";
  }
  // The collector holds the interpreter's lock throughout.
  if (!is_in_collector(site)) return {};
  return "take gc.collect() out of the loop, or call gc.freeze() before the loop, so that it has little to look "
         "through.";
}

bool launches_triton(const Trace& trace, Index call) { return callee_of(trace, call).starts_with("triton."); }

ProgramKind recognise_program(const Graph& graph) {
  constexpr double most_launches = 0.5;
  constexpr double compiled_launches = 0.2;  // the rest of a compiled model are libraries' matrix products
  const Trace& trace = graph.trace;
  ProgramKind kind{.dialect = {.framework = trace.provenance.framework, .vendor = trace.machine.vendor}};
  kind.in_jitted_loop = kind.dialect.framework == "jax" && share_in_xla_loops(graph) > most_launches;
  if (kind.dialect.framework != "pytorch") return kind;

  struct Launches {
    Nanos all = 0;
    Nanos in_optimizer = 0;
  };
  std::map<NameId, Launches> by_name;
  Nanos all = 0;
  Nanos of_triton = 0;
  for (const Task& task : graph.tasks) {
    const Operation& kernel = graph.operation(task);
    if (kernel.kind != OperationKind::kernel) continue;
    Launches& launches = by_name[kernel.name];
    ++all;
    ++launches.all;
    const std::string_view callee = callee_of(trace, kernel.call);
    launches.in_optimizer += callee.starts_with("torch.") && callee.ends_with(".step") ? 1 : 0;
    of_triton += launches_triton(trace, kernel.call) ? 1 : 0;
  }
  const auto has = [&](bool (*is_such)(std::string_view)) {
    return std::ranges::any_of(by_name, [&](const auto& entry) { return is_such(trace.names[entry.first]); });
  };
  Nanos generated = 0;
  Nanos of_optimizer = 0;
  for (const auto& [name, launches] : by_name) {
    generated += is_made_by_inductor(trace.names[name]) ? launches.all : 0;
    of_optimizer += updates_weights(trace.names[name]) ? launches.all : launches.in_optimizer;
  }
  kind.dialect.compiled = share_of(generated, all) >= compiled_launches;
  kind.dialect.triton = share_of(of_triton, all) > most_launches;
  kind.decodes = !graph.window.trains && has(attends) && has(concatenates);
  if (!has(is_fused_optimizer)) kind.optimizer_share = share_of(of_optimizer, all);
  return kind;
}

}  // namespace dispatchprobe::analysis
