#include "workload/cost.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/arithmetic.hpp"
#include "workload/limits.hpp"
#include "workload/ordering.hpp"
#include "workload/step_checks.hpp"

namespace dispatchprobe::workload {
namespace {

const Condition* loop_condition(const Step& step) {
  if (const auto* conditional = step.as<Conditional>()) return conditional->loops ? &conditional->condition : nullptr;
  const auto* chain = step.as<KernelChain>();
  return chain != nullptr && chain->repeat_while ? &*chain->repeat_while : nullptr;
}

double resident_blocks(const Kernel& kernel, const Gpu& gpu) {
  if (!gpu.sm_count || !gpu.max_threads_per_sm || !gpu.max_blocks_per_sm) return most_grid_blocks;
  std::int64_t per_sm = std::min<std::int64_t>(*gpu.max_blocks_per_sm, *gpu.max_threads_per_sm / kernel.block);
  if (kernel.shared_bytes > 0 && gpu.shared_bytes_per_sm) {
    per_sm = std::min<std::int64_t>(per_sm, *gpu.shared_bytes_per_sm / kernel.shared_bytes);
  }
  return static_cast<double>(std::max<std::int64_t>(1, per_sm * *gpu.sm_count));
}

double kernel_ns(const Kernel& kernel, const Gpu& gpu) {
  // What one thread waits for a load, and for a multiply-add that depends on the last, on current GPUs.
  constexpr double load_ns = 400;
  constexpr double round_ns = 2.5;
  // Blocks that do nothing still start one after another, so the largest grid takes seconds.
  constexpr double start_block_ns = 1;
  const double resident = resident_blocks(kernel, gpu);
  const double grid = kernel.grid == fill_the_gpu ? resident : kernel.grid;
  if (kernel.whole_launch) return static_cast<double>(kernel.duration);
  if (kernel.body == Body::timed)
    return std::max(kernel.grid * start_block_ns, std::ceil(grid / resident) * static_cast<double>(kernel.duration));

  const double threads = std::min(grid, resident) * kernel.block;
  const auto bytes = static_cast<double>(kernel.writes[0].bytes);
  if (kernel.body == Body::map) return std::ceil(bytes / 4 / threads) * (load_ns + kernel.rounds * round_ns);
  if (kernel.body != Body::uneven) return std::ceil(bytes / 8 / threads) * load_ns;
  const auto items = static_cast<std::uint32_t>(kernel.writes[0].bytes / 4 / arithmetic::item_elements);
  const double share = std::ceil(items / std::min(grid, resident));
  const double costly = std::min<double>(share, arithmetic::costly_items(items));
  return std::ceil(static_cast<double>(arithmetic::item_elements) / kernel.block) *
         (share * load_ns + (share + costly * arithmetic::costly_item_factor) * kernel.rounds * round_ns);
}

class CostCounter {
 public:
  CostCounter(const Plan& plan, const Gpu& gpu) : gpu_(gpu), turns_(loop_turns(plan)) {
    for (const Steps& steps : plan.threads) add(steps, 1);
  }

  const PassCost& cost() const { return cost_; }

 private:
  void add(const Steps& steps, double times) {
    for (const Step& step : steps) add(step, times);
  }

  void add(const Step& step, double times) {
    if (const auto loop = turns_.find(&step); loop != turns_.end()) {
      times *= loop->second;
      cost_.turns += times;
    }
    cost_.steps += times;
    cost_.serial_ns += times * static_cast<double>(step.pace);
    if (const auto* kernel = step.as<Kernel>()) add_launch(step, kernel_ns(*kernel, gpu_), times);
    if (const auto* chain = step.as<KernelChain>()) add_chain(step, *chain, times);
    if (const auto* work = step.as<HostWork>()) cost_.serial_ns += times * static_cast<double>(work->duration);
    if (const auto* copy = step.as<Copy>()) cost_.copied_bytes += times * static_cast<double>(copy->from.bytes);
    if (const auto* batch = step.as<CopyBatch>()) {
      for (const Copy& copy : batch->copies) cost_.copied_bytes += times * static_cast<double>(copy.from.bytes);
    }
    if (const auto* graph = step.as<Graph>()) add(graph->body, times);
    if (const auto* conditional = step.as<Conditional>()) add(conditional->body, times);
  }

  void add_chain(const Step& step, const KernelChain& chain, double times) {
    cost_.steps += times * static_cast<double>(chain.kernels.size() - 1);
    double joined_ns = 0;
    for (const Kernel& kernel : chain.kernels) {
      if (chain.joining == Joining::tail_launch) {
        add_launch(step, kernel_ns(kernel, gpu_), times);
      } else {
        joined_ns += kernel_ns(kernel, gpu_);
      }
    }
    add_launch(step, joined_ns, times);
  }

  void add_launch(const Step& step, double nanos, double times) {
    cost_.serial_ns += nanos * times;
    if (nanos <= cost_.longest_kernel_ns) return;
    cost_.longest_kernel_ns = nanos;
    cost_.longest_kernels_line = step.line;
  }

  const Gpu& gpu_;
  std::map<const Step*, std::uint32_t> turns_;
  PassCost cost_;
};

}  // namespace

std::map<const Step*, std::uint32_t> loop_turns(const Plan& plan) {
  std::map<const Step*, std::uint32_t> turns;
  std::map<Index, std::vector<std::pair<Slice, std::uint32_t>>> set;  // in each buffer: what was set, and to what
  for (const IssuedStep& issued : issue_order(plan).steps) {
    const std::span<const Step> whole(issued.step, 1);
    walk(whole, [&](const Step& step) {
      const auto* kernel = step.as<Kernel>();
      const auto* memset = step.as<Memset>();
      if (memset != nullptr && memset->fills_words())
        set[memset->target.buffer].emplace_back(memset->target, memset->value);
      if (kernel != nullptr && kernel->body == Body::tree_seed)
        set[kernel->writes[0].buffer].emplace_back(kernel->writes[0], kernel->rounds);
      const Condition* condition = loop_condition(step);
      const bool is_level = kernel != nullptr && kernel->body == Body::tree_level;
      if (condition == nullptr && !is_level) return;
      const Slice& flag = is_level ? kernel->writes[0] : condition->flag;
      const auto& candidates = set[flag.buffer];
      const auto setter = std::find_if(candidates.rbegin(), candidates.rend(), [&](const auto& entry) {
        return entry.first.offset <= flag.offset && flag.end() <= entry.first.end();
      });
      demand(setter != candidates.rend(), step,
             is_level ? "a tree-seed kernel must start this tree first." : "set the loop's flag with a memset first.");
      if (!is_level) turns[&step] = setter->second;
    });
  }
  return turns;
}

PassCost cost_of(const Plan& plan, const Gpu& gpu) { return CostCounter(plan, gpu).cost(); }

void check_cost(const PassCost& cost) {
  const auto shown = [](double nanos) { return format_duration(static_cast<Nanos>(std::min(nanos, 1e18))); };
  if (cost.turns > most_loop_turns)
    throw Flaw{0, fmt::format("its loops take more than the limit of {} turns a pass.", format_count(most_loop_turns))};
  if (cost.steps > most_steps_run) {
    throw Flaw{0, fmt::format("with their turns, its loops come to more than the limit of {} steps a pass.",
                              format_count(most_steps_run))};
  }
  if (cost.longest_kernel_ns > longest_step) {
    throw Flaw{
        cost.longest_kernels_line,
        fmt::format(
            "one kernel would run for about {}; the limit is {}. Give it less work, or a grid that fills the GPU once.",
            shown(cost.longest_kernel_ns), format_duration(longest_step))};
  }
  if (cost.serial_ns > longest_pass) {
    throw Flaw{0, fmt::format("its kernels and host work add up to {} a pass; the limit is {}.", shown(cost.serial_ns),
                              format_duration(longest_pass))};
  }
}

}  // namespace dispatchprobe::workload
