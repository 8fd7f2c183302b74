#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

// Two ways to keep memory busy: many threads with one load each, or few threads with many.
Rewrites rewrite_resize(const Plan& plan) {
  constexpr std::uint32_t usual_block = 256;
  Rewrites rewrites;
  for (const bool many_registers : {false, true}) {
    Plan rewritten = plan;
    bool changed = false;
    for_each_action<Kernel>(rewritten, [&](Kernel& kernel) {
      if (kernel.body != Body::map) return;
      changed |= kernel.grid != fill_the_gpu || kernel.block != usual_block || kernel.shared_bytes != 0 ||
                 kernel.many_registers != many_registers;
      kernel.grid = fill_the_gpu;
      kernel.block = usual_block;
      kernel.shared_bytes = 0;
      kernel.many_registers = many_registers;
    });
    if (changed)
      rewrites.forms.push_back({std::move(rewritten), many_registers ? "more work a thread" : "more threads"});
  }
  if (rewrites.forms.empty()) return does_not_apply("no kernel does real work whose speed could depend on its shape");
  return rewrites;
}

}  // namespace dispatchprobe::workload
