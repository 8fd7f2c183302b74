#include "analysis/rules/phrases.hpp"
#include "analysis/rules/shapes.hpp"

namespace dispatchprobe::analysis {
namespace {

// Small blocks waste slots for nothing, whereas registers and shared memory usually buy something.
bool is_low(const Residency& residency) {
  return residency.limiter != Limiter::warps &&
         residency.occupancy <= (residency.limiter == Limiter::block_count ? 0.5 : 0.34);
}

// The smallest change to the limiter that lets markedly more warps in.
std::string next_step(const KernelShape& shape, const Residency& now, const Gpu& gpu, std::string_view register_cap) {
  constexpr double worth_the_change = 1.3;  // a smaller step in occupancy seldom shows in the time
  constexpr std::uint32_t shared_step = kibibyte;
  KernelShape tried = shape;
  const auto gain = [&]() -> std::optional<std::string> {
    const std::optional<Residency> then = residency_of(tried, gpu);
    return then && then->occupancy >= worth_the_change * now.occupancy ? std::optional(format_percent(then->occupancy))
                                                                       : std::nullopt;
  };
  if (now.limiter == Limiter::registers) {
    while (*tried.registers > 1) {
      --*tried.registers;
      if (const auto occupancy = gain())
        return fmt::format("{} registers a thread ({}) would give {}.", *tried.registers, register_cap, *occupancy);
    }
  } else if (now.limiter == Limiter::shared_memory) {
    tried.dynamic_shared_bytes = (shape.static_shared_bytes + shape.dynamic_shared_bytes) / shared_step * shared_step;
    tried.static_shared_bytes = 0;
    for (; tried.dynamic_shared_bytes > 0; tried.dynamic_shared_bytes -= shared_step) {
      if (const auto occupancy = gain())
        return fmt::format("{} of shared memory a block would give {}.", format_size(tried.dynamic_shared_bytes),
                           *occupancy);
    }
  }
  for (const std::uint32_t threads : {64U, 128U, 256U, 512U}) {
    tried = shape;
    tried.block = {threads, 1, 1};
    if (const auto occupancy = gain()) return fmt::format("{} threads a block would give {}.", threads, *occupancy);
  }
  return fmt::format("use less of its {}.", name_of(now.limiter));
}

}  // namespace

std::optional<Diagnosis> detect_low_occupancy(const Subject& subject) {
  // The cap costs nothing unless the grid takes every place that it leaves.
  const auto is_capped = [&](const KernelGroup& group) {
    // A block of less than a warp is partial-warp's, unless counters show what it costs.
    if (group.shape && threads_of(*group.shape) < 32 && !group.bottleneck) return false;
    return is_resizable(subject, group) && !is_near_a_limit(group) && group.residency && is_low(*group.residency) &&
           blocks_of(*group.shape) >=
               static_cast<double>(group.residency->blocks) * sms_for(*group.shape, *subject.gpu);
  };
  const std::optional<ShapeFault> fault = find_shape_fault(subject, is_capped);
  if (!fault) return std::nullopt;

  const KernelShape& shape = *fault->worst->shape;
  const Residency& residency = *fault->worst->residency;
  std::string use = fmt::format("{:.0f} threads a block", threads_of(shape));
  if (residency.limiter == Limiter::registers) use = fmt::format("{} registers a thread", *shape.registers);
  if (residency.limiter == Limiter::shared_memory)
    use = format_size(shape.static_shared_bytes + shape.dynamic_shared_bytes) + " of shared memory a block";
  const bool measured = fault->worst->bottleneck.has_value();
  const std::optional<double> achieved = fault->worst->counters.achieved_occupancy();
  Diagnosis found =
      describe_shape_fault(subject, *fault,
                           measured ? "Too few warps fit on each SM to keep it busy."
                                    : "Few warps fit on each SM, which may leave it waiting on memory.",
                           fmt::format("{} at most {} occupancy: with {}, an SM holds {}",
                                       achieved ? fmt::format("achieves {} of", format_percent(*achieved)) : "reaches",
                                       format_percent(residency.occupancy), use,
                                       counted(static_cast<std::uint64_t>(residency.blocks), "block")));
  weigh_by_counters(subject, *fault, found);
  const bool in_triton =
      launches_triton(subject.trace, subject.graph.operation(subject.graph.tasks[fault->worst->first_task]).call);
  const std::string_view register_cap = in_triton ? "maxnreg"
                                        : subject.program.dialect.framework == "numba"
                                            ? "max_registers in cuda.jit"
                                            : "__launch_bounds__ or -maxrregcount";
  found.advice = next_step(shape, residency, *subject.gpu, register_cap);
  if (in_triton) found.advice += " In Triton, these follow from the block sizes, num_warps and num_stages.";
  found.advice += " More occupancy is not always faster, so time it.";
  if (subject.counters == nullptr && subject.is_nvidia())
    found.summary += " That figure is theoretical: --counters measures what it costs.";
  found.evidence.emplace_back("limiter", std::string(name_of(residency.limiter)));
  return found;
}

}  // namespace dispatchprobe::analysis
