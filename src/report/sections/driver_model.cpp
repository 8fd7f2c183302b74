#include <fmt/core.h>

#include <algorithm>

#include "model/check_result.hpp"
#include "preflight/wording.hpp"
#include "report/figures.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {

// The flush trial tests for batching, and the recording shows a blocked copy queue. Where a driver is not known to
// batch and neither shows, there is nothing to say.
void add_driver_model(Document& document, const Report& report) {
  constexpr double clear_gain = 1.15;
  const auto flush = std::ranges::find(report.trials, "flush", &Trial::strategy);
  if (report.mode == Mode::program || flush == report.trials.end() || flush->skipped || !flush->verified) return;
  const bool batches = is_faster(*flush) && flush->speedup >= clear_gain;
  std::optional<bool> queues;
  if (!report.windows.empty())
    queues = std::ranges::any_of(report.findings, &FindingTraits::of_copy_order, &Finding::traits);
  const DriverModel model = report.machine.driver_model;
  if (!batches && !queues.value_or(false) && model != DriverModel::wddm && model != DriverModel::wsl2) return;
  if (report.windows.empty()) document.open();
  document.add_entry("Driver model",
                     fmt::format("{}: {}. Flushing gains {}.", describe_driver_model({.driver_model = model}),
                                 describe_culprit(culprit_of(batches, queues)),
                                 is_faster(*flush) ? format_speedup(flush->speedup) : "nothing"));
}

}  // namespace dispatchprobe::report
