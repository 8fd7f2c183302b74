#include "analysis/rules/phrases.hpp"
#include "analysis/rules/shapes.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_partial_wave(const Subject& subject) {
  constexpr double fullest_last_wave = 0.4;  // blocks end unevenly, which hides a fuller one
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
  if (!fault) return std::nullopt;

  const auto blocks = static_cast<std::uint64_t>(blocks_of(*fault->worst->shape));
  const auto wave = static_cast<std::uint64_t>(wave_of(*fault->worst));
  Diagnosis found =
      describe_shape_fault(subject, *fault, "A kernel's last wave of blocks leaves most of the GPU empty.",
                           fmt::format("has {} and the GPU holds {} at once, so its last wave has only {}",
                                       counted(blocks, "block"), format_count(wave), format_count(blocks % wave)));
  const std::uint64_t waves_begun = blocks / wave + 1;
  found.weight *= 1 - static_cast<double>(blocks) / static_cast<double>(waves_begun * wave);
  // Blocks that have an SM to themselves run faster, so only SMs with nothing left to do are a sure loss.
  const double for_each_sm = static_cast<double>(blocks) / sms_for(*fault->worst->shape, *subject.gpu);
  found.at_stake = fault->share * (1 - for_each_sm / std::ceil(for_each_sm));
  if (found.at_stake >= problem_gain)
    found.summary +=
        fmt::format(" Unless memory limits it, the idle SMs cost {} of the time.", format_percent(found.at_stake));
  found.advice = fmt::format("launch a multiple of {} blocks with a grid-stride loop, or many more, smaller ones.",
                             format_count(wave));
  found.evidence.emplace_back("waves", static_cast<double>(blocks) / static_cast<double>(wave));
  return found;
}

}  // namespace dispatchprobe::analysis
