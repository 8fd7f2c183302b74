#include "analysis/rules/graph_obstacles.hpp"

#include <algorithm>

#include "analysis/attribution/sites.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

// Each iteration's kernels and shapes, folded into one number.
bool iterations_differ(const Graph& graph) {
  std::vector<std::uint64_t> sums(graph.window.iterations(), 0);
  if (sums.size() < 2) return false;
  for (const Task& task : graph.tasks) {
    const Operation& operation = graph.operation(task);
    if (operation.kind != OperationKind::kernel || !graph.on_device(task)) continue;
    const std::uint64_t mixed = (std::uint64_t{operation.name} << 32U | operation.shape) * 0x9E3779B97F4A7C15U;
    sums[graph.window.iteration_at(task.start)] += mixed ^ (mixed >> 29U);
  }
  std::ranges::sort(sums);
  const auto commonest = std::ranges::count(sums, sums[sums.size() / 2]);
  return static_cast<std::size_t>(commonest) * 2 <= sums.size();
}

// A library may read back where the program's own line shows no sign of it.
std::string line_of(const Trace& trace, const Step& step) {
  const Frame* frame = frame_of_call(trace, step.call);
  if (frame == nullptr || frame->line == 0) return {};
  return fmt::format(", as at {}{}", frame_in_words(trace, *frame),
                     frame->callee == no_name ? "" : " in " + trace.names[frame->callee]);
}

}  // namespace

std::vector<std::string> obstacles_to_graphs(const Subject& subject) {
  constexpr double many_launches = 0.2;
  const ProgramKind& program = subject.program;
  const bool is_jax = program.dialect.framework == "jax";
  std::vector<std::string> obstacles;
  if (iterations_differ(subject.graph)) {
    obstacles.push_back(fmt::format("Kernels or their shapes change between steps, and {}: {}",
                                    is_jax ? "each new shape is compiled anew" : "a graph fixes both",
                                    program.decodes
                                        ? "for decoding, use a static cache (cache_implementation=\"static\")."
                                    : is_jax ? "pad to a few sizes."
                                             : "pad to fixed sizes, or keep a graph for each."));
  }
  Tally read_backs;
  for (const Index index : find_read_backs(subject.graph))
    read_backs.add(index, 0, subject.graph.iteration_of(subject.graph.steps[index]));
  if (2 * read_backs.iterations > subject.graph.window.iterations()) {
    obstacles.push_back(
        fmt::format("A value is read back {}{}. That cannot be {}: {}", how_often(subject.graph, read_backs),
                    line_of(subject.trace, subject.graph.steps[read_backs.worst]), is_jax ? "jitted" : "captured",
                    program.decodes        ? "for decoding, use a static cache and compile the forward pass alone."
                    : subject.is_pytorch() ? "keep .item(), .cpu() and checks of values outside the captured part."
                    : is_jax               ? "return it from the function, or branch on it with jax.lax.cond."
                                           : "end the graph before the wait."));
  }
  if (std::ranges::any_of(subject.graph.tasks, [](const Task& task) { return task.busy_as == Cause::communication; }) &&
      !is_jax) {
    obstacles.emplace_back(
        "The step holds collectives: every rank must capture and replay them alike, or keep them outside the graph.");
  }
  if (program.optimizer_share >= many_launches) {
    obstacles.push_back(
        fmt::format("The optimizer makes {} of the launches: give it fused=True, and for a graph "
                    "capturable=True if it has that option.",
                    format_percent(program.optimizer_share)));
  }
  if (subject.is_pytorch() && subject.graph.window.trains) {
    obstacles.emplace_back(
        "If gradients accumulate over several passes, \"reduce-overhead\" fails until they are allocated beforehand "
        "and each pass begins with torch.compiler.cudagraph_mark_step_begin().");
  }
  return obstacles;
}

}  // namespace dispatchprobe::analysis
