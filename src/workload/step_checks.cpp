#include "workload/step_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/arithmetic.hpp"
#include "base/overloaded.hpp"
#include "workload/hazards.hpp"
#include "workload/limits.hpp"
#include "workload/reading.hpp"

namespace dispatchprobe::workload {
namespace {

constexpr std::string_view endless_loop = "this loop would never end. Give it a kernel that counts its flag down.";

class StepChecker {
 public:
  StepChecker(const Plan& plan, const Step& step) : plan_(plan), step_(step) {}

  void check_step() const {
    std::visit([this](const auto& action) { this->check(action); }, step_.action);
  }

 private:
  void need(bool holds, std::string_view message) const { demand(holds, step_, message); }
  const Buffer& buffer_of(const Slice& slice) const { return plan_.buffers[slice.buffer]; }
  bool on_device(const Slice& slice) const { return buffer_of(slice).memory == Memory::device; }

  void check_flag(const Slice& flag) const {
    need(on_device(flag) && !buffer_of(flag).transient && flag.bytes == 4 && flag.offset % 4 == 0,
         "a flag or counter must be 4 aligned bytes of a lasting device buffer.");
  }

  void check_arithmetic(const Kernel& kernel) const {
    const std::uint64_t unit = kernel.body == Body::uneven ? 4 * arithmetic::item_elements : 16;
    need(kernel.reads.size() == 1 && kernel.writes.size() == 1 && kernel.reads[0].bytes == kernel.writes[0].bytes,
         "this kernel reads one slice and writes one of the same size.");
    const Slice& input = kernel.reads[0];
    const Slice& output = kernel.writes[0];
    need(input.bytes % unit == 0 && input.offset % 16 == 0 && output.offset % 16 == 0 && input.bytes < 16 * gibibyte,
         fmt::format("this kernel's slices must start at multiples of 16 bytes, hold a multiple of {} bytes, and be "
                     "under 16 GiB.",
                     unit));
    need(input.buffer != output.buffer || input == output || input.end() <= output.offset ||
             output.end() <= input.offset,
         "this kernel's input and output must be the same slice or not overlap.");
    need(kernel.rounds <= most_arithmetic_rounds,
         fmt::format("the limit is {} rounds an element.", format_count(most_arithmetic_rounds)));
  }

  void check_traversal(const Kernel& kernel) const {
    need(kernel.reads.empty() && kernel.writes.size() == 2 && kernel.writes[1].bytes == 8 &&
             kernel.writes[0].offset % 8 == 0 && kernel.writes[1].offset % 8 == 0 &&
             !buffer_of(kernel.writes[0]).result,
         "a tree kernel writes two slices aligned to 8 bytes: its queue, which is no result, and an 8-byte total.");
    need(kernel.rounds <= most_tree_depth, fmt::format("a tree has at most {} levels.", format_count(most_tree_depth)));
    const auto nodes = count_tree_nodes(kernel.roots, kernel.rounds, most_tree_nodes);
    need(nodes.has_value(), fmt::format("the tree has more than the limit of {} nodes. Use fewer roots or levels.",
                                        format_count(most_tree_nodes)));
    const std::uint64_t bytes = sizeof(arithmetic::TreeState) + *nodes * 8;
    need(kernel.writes[0].bytes >= bytes, fmt::format("this tree's queue needs {} bytes.", bytes));
  }

  void check(const Kernel& kernel) const {
    need(kernel.block >= 1 && kernel.block <= most_block_threads,
         fmt::format("a block has 1 to {} threads.", format_count(most_block_threads)));
    need(kernel.duration <= longest_step,
         fmt::format("a kernel may run for at most {}.", format_duration(longest_step)));
    if (kernel.guard) check_flag(kernel.guard->flag);
    if (kernel.counts_down) check_flag(*kernel.counts_down);
    for (const auto* slices : {&kernel.reads, &kernel.writes}) {
      for (const Slice& slice : *slices) {
        need(buffer_of(slice).memory != Memory::pageable,
             "a kernel cannot reach pageable memory. Pin it, or copy it first.");
        need(kernel.body == Body::timed || (on_device(slice) && !buffer_of(slice).transient),
             "only timed kernels can use host memory or buffers that steps allocate.");
      }
    }
    if (kernel.body == Body::timed) return check_separate_writes(kernel.writes);
    need(!kernel.guard && !kernel.counts_down && !kernel.early_start && !kernel.argument_changes,
         "only timed kernels take a guard, a counter, an early start or a changing argument.");
    kernel.body == Body::map || kernel.body == Body::uneven ? check_arithmetic(kernel) : check_traversal(kernel);
  }

  void check_separate_writes(const std::vector<Slice>& writes) const {
    Hazards hazards;
    for (std::size_t index = 0; writes.size() > 1 && index < writes.size(); ++index) {
      const Access access{writes[index], true};
      hazards.add(index, {&access, 1},
                  [&](std::size_t, const Slice&) { need(false, "its writes overlap each other."); });
    }
  }

  void check(const KernelChain& chain) const {
    need(!chain.kernels.empty() && !touches_transient(plan_, step_),
         "a chain needs kernels, and cannot use buffers that steps allocate.");
    need(!chain.repeat_while || chain.joining == Joining::tail_launch, "only a tail-launch chain can loop.");
    if (chain.repeat_while) {
      check_flag(chain.repeat_while->flag);
      need(std::ranges::any_of(chain.kernels,
                               [&](const Kernel& kernel) { return kernel.counts_down == chain.repeat_while->flag; }),
           endless_loop);
    }
    const Kernel& first = chain.kernels.front();
    for (const Kernel& kernel : chain.kernels) {
      need(kernel.body == Body::timed && !kernel.argument_changes, "a chain holds timed kernels with fixed arguments.");
      need(!kernel.whole_launch, "a chain's kernels share a launch, so give each a 'time', not how long it 'lasts'.");
      need(chain.joining == Joining::tail_launch ||
               (kernel.grid == first.grid && kernel.block == first.block && kernel.shared_bytes == first.shared_bytes),
           "kernels that share one launch need the same grid, block and shared memory.");
      check(kernel);
    }
  }

  void check_extent(const Copy& copy) const {
    if (!copy.tile) {
      need(copy.from.bytes == copy.to.bytes, fmt::format("it copies {} into {}. Make the two the same size.",
                                                         format_size(copy.from.bytes), format_size(copy.to.bytes)));
    }
    need(copy.from.buffer != copy.to.buffer || copy.from.end() <= copy.to.offset || copy.to.end() <= copy.from.offset,
         "a copy's source and destination overlap.");
  }

  void check(const Copy& copy) const {
    check_extent(copy);
    need(on_device(copy.from) || on_device(copy.to), "one side of a copy must be device memory.");
    need(!copy.tile || !touches_transient(plan_, step_), "a tile cannot be in a buffer that steps allocate.");
  }

  void check(const CopyBatch& batch) const {
    need(!batch.copies.empty() && !touches_transient(plan_, step_),
         "a batch needs copies, and cannot use buffers that steps allocate.");
    const bool by_call = batch.mover != Mover::host && batch.mover != Mover::kernel;
    need(!by_call || plan_.streams[step_.stream].kind != StreamKind::legacy,
         "a batch call cannot go into the legacy default stream.");
    Hazards hazards;
    for (const Copy& copy : batch.copies) {
      batch.mover == Mover::host ? check_extent(copy) : check(copy);
      need(!hazards.add(plan_, {.action = copy}), "the copies of a batch run in any order, so they may not overlap.");
      need(!by_call || copy.tile.has_value() == batch.copies[0].tile.has_value(),
           "a batch call takes all tiles or none.");
      for (const Slice& side : {copy.from, copy.to}) {
        need(batch.mover != Mover::host || !on_device(side), "the host cannot reach device memory.");
        need(batch.mover != Mover::kernel || buffer_of(side).memory != Memory::pageable,
             "a kernel cannot reach pageable memory.");
      }
    }
  }

  void check(const Memset& memset) const { need(on_device(memset.target), "a memset needs device memory."); }

  void check(const HostWork& work) const {
    need(work.duration <= longest_step, fmt::format("host work may take at most {}.", format_duration(longest_step)));
    for (const Access& access : accesses_of(plan_, step_)) {
      need(!on_device(access.slice), "the host cannot reach device memory. Copy it first.");
    }
  }

  void check(const Graph& graph) const {
    std::set<Index> recorded;
    need(!graph.body.empty(), "a graph needs steps.");
    for (const Step& inner : graph.body) {
      demand(fits_in_graph(plan_, inner), inner,
             "a graph holds kernels, copies of device or pinned memory, memsets, callbacks, and events of its own.");
      if (const auto* record = inner.as<RecordEvent>()) recorded.insert(record->event);
      if (const auto* wait = inner.as<WaitEvent>()) {
        demand(recorded.contains(wait->event), inner,
               "a wait in a graph needs its event recorded earlier in that graph.");
      }
      if (const auto* kernel = inner.as<Kernel>()) {
        demand(!kernel->argument_changes || graph.refresh != GraphRefresh::never, inner,
               "this kernel's argument changes, so its graph must be refreshed each pass.");
        demand(!kernel->early_start ||
                   (graph.build == GraphBuild::captured && graph.refresh != GraphRefresh::update_nodes),
               inner, "an early start needs a captured graph that is not updated by node.");
      }
    }
  }

  void check(const Conditional& conditional) const {
    check_flag(conditional.condition.flag);
    need(!conditional.body.empty(), "a loop or branch needs steps.");
    bool changes_flag = false;
    walk(conditional.body, [&](const Step& inner) {
      const auto* kernel = inner.as<Kernel>();
      const auto* nested = inner.as<Conditional>();
      demand(inner.stream == step_.stream && (kernel || nested || inner.as<Copy>() || inner.as<Memset>()), inner,
             "a loop or branch holds kernels, copies, memsets, loops and branches, all in its own stream.");
      if (conditional.in_graph) {
        demand(nested != nullptr ? nested->in_graph : fits_in_graph(plan_, inner), inner, "this cannot be in a graph.");
        demand(kernel == nullptr || (!kernel->argument_changes && !kernel->early_start), inner,
               "a conditional graph's kernels take neither a changing argument nor an early start.");
      }
      changes_flag |=
          kernel != nullptr && (kernel->counts_down == conditional.condition.flag || kernel->body == Body::tree_level);
    });
    need(!conditional.loops || changes_flag, endless_loop);
  }

  template <typename NothingToCheck>
  void check(const NothingToCheck& /*action*/) const {}

  const Plan& plan_;
  const Step& step_;
};

}  // namespace

void demand(bool holds, const Step& step, std::string_view message) {
  if (!holds) throw Flaw{step.line, std::string(message)};
}

void check_step(const Plan& plan, const Step& step) { StepChecker(plan, step).check_step(); }

bool touches_transient(const Plan& plan, const Step& step) {
  return std::ranges::any_of(accesses_of(plan, step),
                             [&](const Access& access) { return plan.buffers[access.slice.buffer].transient; });
}

bool fits_in_graph(const Plan& plan, const Step& step) {
  const bool fits = std::visit(Overloaded{
                                   [](const Kernel& kernel) { return kernel.schedule == Schedule::fixed; },
                                   [&](const Copy& copy) {
                                     return plan.buffers[copy.from.buffer].memory != Memory::pageable &&
                                            plan.buffers[copy.to.buffer].memory != Memory::pageable;
                                   },
                                   [](const Memset&) { return true; },
                                   [](const HostWork&) { return true; },
                                   [](const RecordEvent&) { return true; },
                                   [](const WaitEvent&) { return true; },
                                   [](const auto&) { return false; },
                               },
                               step.action);
  return fits && step.stream != no_index && !touches_transient(plan, step);
}

}  // namespace dispatchprobe::workload
