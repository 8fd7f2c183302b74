#include "analysis/rules/phrases.hpp"
#include "analysis/rules/shapes.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_partial_warp(const Subject& subject) {
  constexpr double least_idle_lanes = 0.1;  // bounds the gain, and less is lost in noise
  const double warp =
      std::max(1, subject.gpu == nullptr ? 0 : subject.gpu->warp_size.value_or(subject.is_nvidia() ? 32 : 64));
  const auto lanes_of = [&](const KernelGroup& group) { return std::ceil(threads_of(*group.shape) / warp) * warp; };
  const auto idle_lanes = [&](const KernelGroup& group) { return 1 - threads_of(*group.shape) / lanes_of(group); };
  // A kernel of one thread is serial on purpose.
  const std::optional<ShapeFault> fault = find_shape_fault(subject, [&](const KernelGroup& group) {
    return is_resizable(subject, group) && idle_lanes(group) >= least_idle_lanes &&
           threads_of(*group.shape) * blocks_of(*group.shape) > 1;
  });
  if (!fault) return std::nullopt;

  const KernelGroup& group = *fault->worst;
  Diagnosis found = describe_shape_fault(subject, *fault, "A kernel's blocks leave part of a warp idle.",
                                         fmt::format("has {:.0f} threads a block, so {} of its warps' lanes never work",
                                                     threads_of(*group.shape), format_percent(idle_lanes(group))));
  found.weight *= idle_lanes(group);
  found.at_stake = found.weight;
  constexpr double smallest_good_block = 128;  // an SM holds too few smaller ones to be full
  found.advice = fmt::format("use a multiple of {:.0f} threads a block, such as {:.0f}.", warp,
                             std::max(lanes_of(group), smallest_good_block));
  found.evidence.emplace_back("idle_lanes", idle_lanes(group));
  return found;
}

}  // namespace dispatchprobe::analysis
