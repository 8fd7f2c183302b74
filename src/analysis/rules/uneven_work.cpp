#include "analysis/rules/phrases.hpp"
#include "analysis/rules/shapes.hpp"

namespace dispatchprobe::analysis {
namespace {

double waves_of(const KernelGroup& group, const Gpu& gpu) {
  return blocks_of(*group.shape) / (static_cast<double>(group.residency->blocks) * sms_for(*group.shape, gpu));
}

// The share of all places for warps that the launch would keep taken, if each warp took as long as any other.
double warps_allowed(const KernelGroup& group, const Gpu& gpu) {
  return group.residency->occupancy * waves_of(group, gpu) / std::ceil(waves_of(group, gpu));
}

}  // namespace

std::optional<Diagnosis> detect_uneven_work(const Subject& subject) {
  constexpr double far_below = 0.5;  // even work reaches three quarters or more, less a start and an end
  // The GPU starts about one block a cycle, so a wave of some thousands cannot be much shorter.
  constexpr Nanos shortest_wave = 5 * microsecond;
  const auto is_uneven = [&](const KernelGroup& group) {
    // A library's matrix kernel lets its helper warps end early on purpose.
    if (group.origin == KernelOrigin::math_library || !group.residency || group.residency->blocks == 0) return false;
    const std::optional<double> warps = group.counters[Counter::warps_active];
    return waits_on_latency(subject, group) && warps && *warps < far_below * warps_allowed(group, *subject.gpu);
  };
  const std::optional<ShapeFault> fault = find_shape_fault(subject, is_uneven);
  if (!fault) return std::nullopt;

  const KernelGroup& group = *fault->worst;
  const double waves = waves_of(group, *subject.gpu);
  const double sms = group.counters[Counter::sm_active].value_or(1);
  const bool blocks_are_brief =
      group.total_ns / static_cast<Nanos>(group.count) < scaled(shortest_wave, waves) && waves > 1;
  const bool sms_idle = sms < far_below * std::min(1.0, waves * group.residency->blocks);
  Diagnosis found = describe_shape_fault(
      subject, *fault,
      blocks_are_brief ? "Blocks end faster than the GPU can start new ones."
                       : "A kernel's work is uneven, so most of the GPU waits for a few warps.",
      fmt::format(
          "achieves {} occupancy where its launch allows {}{}",
          format_percent(group.counters.achieved_occupancy().value_or(0)),
          format_percent(group.residency->occupancy * std::min(1.0, std::max(waves, 1.0 / group.residency->blocks))),
          sms_idle ? fmt::format(", and SMs have work for only {} of its time", format_percent(sms)) : ""));
  weigh_by_counters(subject, *fault, found);
  if (blocks_are_brief) {
    found.advice = "give each block more work, as with a grid-stride loop.";
  } else if (group.origin == KernelOrigin::own) {
    found.strategy = StrategyId::work_queue;
    found.advice =
        "a block keeps its place until its last warp ends, and a kernel until its last block does. Split the long "
        "items, sort items by size, use smaller blocks, or let resident warps take items from an atomic counter.";
  } else {
    found.advice =
        "this kernel is a library's, so even out its input: sort or bucket rows by length, or split the longest.";
  }
  return found;
}

}  // namespace dispatchprobe::analysis
