#include "analysis/rules/phrases.hpp"
#include "analysis/rules/shapes.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_register_spills(const Subject& subject) {
  constexpr std::uint32_t harmless_bytes = 64;  // sin, cos and printf take up to about 40 on paths that seldom run
  constexpr std::uint32_t most_registers = 255;
  const auto spills = [&](const KernelGroup& group) {
    return is_resizable(subject, group) && group.shape->local_bytes > harmless_bytes;
  };
  const std::optional<ShapeFault> fault = find_shape_fault(subject, spills);
  if (!fault) return std::nullopt;

  const KernelGroup& group = *fault->worst;
  const KernelShape& shape = *group.shape;
  const bool has_all_registers = shape.registers == most_registers;
  Diagnosis found = describe_shape_fault(
      subject, *fault, "A kernel keeps values in local memory, which is far slower than registers.",
      fmt::format("keeps {} a thread in local memory, beside {}{} registers", format_size(*shape.local_bytes),
                  has_all_registers ? "all " : "", shape.registers.value_or(0)));
  // With more there than in its registers, the spills are what any other advice on the kernel would be about.
  if (*shape.local_bytes > sizeof(std::uint32_t) * shape.registers.value_or(most_registers))
    found.at_stake = fault->share;
  found.evidence.emplace_back("local_bytes", std::int64_t{*shape.local_bytes});
  if (launches_triton(subject.trace, subject.graph.operation(subject.graph.tasks[group.first_task]).call)) {
    found.advice = "give each thread fewer values: raise num_warps, or make the blocks smaller.";
  } else if (has_all_registers) {
    found.advice = "give each thread fewer values: smaller tiles, less unrolling, or more threads for the same work.";
  } else {
    found.advice =
        "allow more registers, with smaller blocks or a looser __launch_bounds__ or -maxrregcount. An array that is "
        "indexed at run time also lives there: unroll its loops. 'nvcc -Xptxas -v' tells the two apart.";
  }
  return found;
}

}  // namespace dispatchprobe::analysis
