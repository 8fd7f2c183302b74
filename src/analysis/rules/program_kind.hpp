#pragma once

#include "analysis/graph/graph.hpp"
#include "catalog/strategies.hpp"

namespace dispatchprobe::analysis {

// What kind of program issued the window's work, as far as advice must differ by it.
struct ProgramKind {
  catalog::Dialect dialect;
  bool decodes = false;         // it generates tokens from a cache that grows
  bool in_jitted_loop = false;  // most launches are turns of a loop inside jax.jit
  double optimizer_share = 0;   // of the launches, where an optimizer that is not fused makes them
};

ProgramKind recognise_program(const Graph& graph);

// Whether the call came from a Python line that launches one of the user's own Triton kernels.
bool launches_triton(const Trace& trace, Index call);

// Whether the thread spent the gap before this step asleep, while other threads or processes worked.
bool sleeps_for_others(const Graph& graph, const Step& step);

bool collects_garbage(const Graph& graph, const Step& step);  // in the gap before it

// Advice for host work before this step that no other thread could take over. Empty for any other work.
std::string advice_for_unmovable_work(const Graph& graph, const Step& step);

}  // namespace dispatchprobe::analysis
