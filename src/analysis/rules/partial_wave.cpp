#include <algorithm>

#include "analysis/rules/detectors.hpp"
#include "analysis/rules/phrases.hpp"
#include "analysis/rules/shapes.hpp"

namespace dispatchprobe::analysis {
namespace {

// No record shows when each block ended. But if a queue of work beats a grid that fills the GPU and keeps it busy,
// the blocks had unequal work, and the last of them ran alone.
std::optional<Diagnosis> detect_uneven_blocks(const Subject& subject) {
  const bool queue_wins = std::ranges::any_of(subject.trace.trials, [](const Trial& trial) {
    return trial.strategy == "work-queue" && solves_a_problem(trial);
  });
  if (!queue_wins) return std::nullopt;
  const std::optional<ShapeFault> fault = find_shape_fault(subject, [&](const KernelGroup& group) {
    return is_resizable(subject, group) && blocks_of(*group.shape) >= sms_for(*group.shape, *subject.gpu);
  });
  if (!fault || fault->share < most_of_the_time) return std::nullopt;
  Diagnosis found = describe_shape_fault(
      subject, *fault, "A kernel's slowest blocks run on while the rest of the GPU is empty.",
      "is faster when its blocks take their items from a queue, so their shares of the work must be unequal");
  found.strategy = "work-queue";
  return found;
}

}  // namespace

std::optional<Diagnosis> detect_partial_wave(const Subject& subject) {
  constexpr double fullest_last_wave = 0.4;
  const auto wave_of = [&](const KernelGroup& group) {
    return static_cast<double>(group.residency->blocks) * sms_for(*group.shape, *subject.gpu);
  };
  const auto has_tail = [&](const KernelGroup& group) {
    if (!is_resizable(subject, group) || !group.residency) return false;
    const double waves = blocks_of(*group.shape) / wave_of(group);
    const double empty = std::ceil(waves) - waves;
    return waves > 1 && empty >= 1 - fullest_last_wave && empty / std::ceil(waves) >= problem_gain;
  };
  const std::optional<ShapeFault> fault = find_shape_fault(subject, has_tail);
  if (!fault) return detect_uneven_blocks(subject);

  const auto blocks = static_cast<std::uint64_t>(blocks_of(*fault->worst->shape));
  const auto wave = static_cast<std::uint64_t>(wave_of(*fault->worst));
  Diagnosis found =
      describe_shape_fault(subject, *fault, "A kernel's last wave of blocks leaves most of the GPU empty.",
                           fmt::format("has {} and the GPU holds {} at once, so its last wave has only {}",
                                       counted(blocks, "block"), format_count(wave), format_count(blocks % wave)));
  found.advice = fmt::format("launch a multiple of {} blocks with a grid-stride loop, or many more, smaller ones.",
                             format_count(wave));
  found.evidence.emplace_back("waves", static_cast<double>(blocks) / static_cast<double>(wave));
  return found;
}

}  // namespace dispatchprobe::analysis
