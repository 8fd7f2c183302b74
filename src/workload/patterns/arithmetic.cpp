#include <utility>

#include "base/arithmetic.hpp"
#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {
namespace {

// Each round maps one buffer onto the other, so that it depends on the round before.
Plan build_rounds_of(Kernel kernel, std::uint64_t bytes, const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  require_step_count({settings.number("rounds")});
  kernel.grid = settings.has("grid") ? settings.count("grid") : fill_the_gpu;
  kernel.block = settings.count("block");
  kernel.reads = {whole_buffer(plan, add_buffer(plan, {"even", Memory::device, bytes}))};
  kernel.writes = {whole_buffer(plan, add_buffer(plan, {"odd", Memory::device, bytes}))};
  for (std::uint64_t round = 0; round < settings.number("rounds"); ++round) {
    plan.threads[0].push_back({0, kernel});
    std::swap(kernel.reads, kernel.writes);
  }
  plan.buffers[kernel.reads[0].buffer].result = true;
  return plan;
}

}  // namespace

Plan build_occupancy(const Settings& settings) {
  // Some 30 multiply-adds a byte moved: past the point at which any current GPU turns from memory to arithmetic.
  constexpr std::uint32_t compute_bound_rounds = 256;
  const Kernel kernel{.body = Body::map,
                      .shared_bytes = settings.count("shared-memory"),
                      .rounds = settings.text("work") == "compute" ? compute_bound_rounds : 1,
                      .many_registers = settings.text("registers") == "many",
                      .divergent = settings.has("divergent")};
  return build_rounds_of(kernel, (settings.number("bytes") + 15) / 16 * 16, settings);
}

Plan build_uneven(const Settings& settings) {
  constexpr std::uint32_t cheap_item_rounds = 500;
  return build_rounds_of({.body = Body::uneven, .rounds = cheap_item_rounds},
                         settings.number("count") * arithmetic::item_elements * 4, settings);
}

}  // namespace dispatchprobe::workload
