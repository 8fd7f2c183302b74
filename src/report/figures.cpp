#include "report/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace dispatchprobe::report {
namespace {

std::string system_name(DriverModel model) {
  constexpr auto names = spelt("", "Linux", "WSL2", "Windows (WDDM)", "Windows (TCC)", "Windows (MCDM)");
  return std::string(names.at(static_cast<std::size_t>(model)));
}

std::string describe_setting(const std::string& name, const std::string& value) {
  const char* plural = value == "1" ? "" : "s";
  if (name == connections_variable) return fmt::format("{} connection{}", value, plural);
  if (name == copy_connections_variable) return fmt::format("{} copy connection{}", value, plural);
  return fmt::format("{}={}", name, value);
}

}  // namespace

std::string format_bar(double share, std::size_t cells) {
  std::string bar;
  const auto filled = std::llround(std::clamp(share, 0.0, 1.0) * static_cast<double>(cells));
  for (std::int64_t cell = 0; cell < filled; ++cell) bar += "█";
  return bar;
}

const char* bar_of_height(double share) {
  static constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  return bars.at(share > 0 ? static_cast<std::size_t>(std::lround(std::min(share, 1.0) * (bars.size() - 1))) : 0);
}

double share_of_cause(const Window& window, Cause cause) {
  const auto entry = std::ranges::find(window.ledger, cause, &LedgerEntry::cause);
  return entry == window.ledger.end() ? 0 : share_of(entry->ns, length_of(window));
}

Nanos per_step(Nanos time, const Window& window) {
  return time / std::max<std::int64_t>(window.iterations.value_or(1), 1);
}

std::string time_unit(const std::string& noun) {
  return noun.empty() ? "in all" : (noun.find_first_of("aeiou") == 0 ? "an " : "a ") + noun;
}

std::string plural_of_step(const Report& report) {
  const std::string noun = step_noun(report);
  return noun.empty() ? "steps" : plural_of(noun);
}

std::string count_steps(const Report& report, std::int64_t count) {
  const std::string noun = step_noun(report);
  return counted(static_cast<std::uint64_t>(count), noun.empty() ? "step" : noun, plural_of_step(report));
}

double tracer_share_of_work(const Window& window) {
  const double working = 1 - share_of_cause(window, Cause::waiting);
  return working > 0 ? share_of_cause(window, Cause::tracer) / working : 0;
}

std::optional<Nanos> step_after(const Report& report, const Finding& finding) {
  if (finding.traits.in_few_steps) return std::nullopt;
  const Window& window = report.windows.front();
  if (!is_paced(report)) return finding.after_ns ? std::optional(per_step(*finding.after_ns, window)) : std::nullopt;
  if (!(finding.speedup > 0)) return std::nullopt;
  // Latencies are as traced, and the speed-up is without the tracer, as far as its cost is known.
  const double tracer = window.untraced_basis == UntracedBasis::upper_bound ? 0 : tracer_share_of_work(window);
  return scaled(report.steps->latency.p50_ns, (1 - tracer) / *finding.speedup);
}

std::string trial_name(const Trial& trial) {
  return trial.variant.empty() ? trial.strategy : fmt::format("{} ({})", trial.strategy, trial.variant);
}

std::string describe_machine(const Report& report) {
  const Machine& machine = report.machine;
  std::vector<std::string> parts{described_gpu(report).name, system_name(machine.driver_model)};
  if (machine.hardware_scheduling)
    parts.emplace_back(*machine.hardware_scheduling ? "hardware scheduling on" : "hardware scheduling off");
  if (machine.pending_driver_model != DriverModel::unknown && machine.pending_driver_model != machine.driver_model)
    parts.push_back(system_name(machine.pending_driver_model) + " after a restart");
  for (const auto& [name, value] : machine.settings.value_or(CudaSettings{})) {
    parts.push_back(describe_setting(name, value));
  }
  return joined(parts, " · ");
}

}  // namespace dispatchprobe::report
