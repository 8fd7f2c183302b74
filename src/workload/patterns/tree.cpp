#include <algorithm>

#include "base/arithmetic.hpp"
#include "workload/limits.hpp"
#include "workload/patterns/parts.hpp"
#include "workload/reading.hpp"

namespace dispatchprobe::workload {

// A breadth-first traversal. The host learns whether there is another level only by reading back a count.
Plan build_tree(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  Kernel level{.body = Body::tree_level,
               .grid = settings.count("grid"),
               .block = settings.count("block"),
               .rounds = settings.count("rounds"),
               .roots = settings.count("count")};
  // A tree that is too large gets the smallest queue, and validation then refuses it with the limit.
  const std::uint64_t nodes =
      count_tree_nodes(level.roots, std::min(level.rounds, most_tree_depth), most_tree_nodes).value_or(1);
  const Index queue = add_buffer(plan, {"queue", Memory::device, sizeof(arithmetic::TreeState) + nodes * 8});
  const Index total = add_buffer(plan, {.name = "total", .bytes = 8, .result = true});
  level.writes = {whole_buffer(plan, queue), whole_buffer(plan, total)};
  Kernel seed = level;
  seed.body = Body::tree_seed;
  plan.threads[0] = {{0, seed}, {0, Conditional{.condition = {{queue, 0, 4}}, .body = {{0, level}}}}};
  return plan;
}

}  // namespace dispatchprobe::workload
