#include <fmt/core.h>

#include <cstdlib>

#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

bool hurts_dispatch(const std::string& name, const std::string& value) {
  const double number = std::strtod(value.c_str(), nullptr);
  if (name == launch_blocking_variable) return number != 0;
  if (name == connections_variable) return number > 0 && number < default_connections;
  if (name == copy_connections_variable) return number == 1;
  return name == "CUDA_SCALE_LAUNCH_QUEUES" && number > 0 && number < 1;
}

std::vector<std::string> harmful_variables(const Survey& survey) {
  std::vector<std::string> harmful;
  for (const auto& [name, value] : survey.machine.settings.value_or(CudaSettings{})) {
    if (hurts_dispatch(name, value)) harmful.push_back(fmt::format("{}={}", name, value));
  }
  return harmful;
}

Measurement count_variables(Station& station) { return {.value = harmful_variables(station.survey()).size()}; }

Judgement judge_variables(const Measurement& /*measured*/, const Subject& subject) {
  std::string list;
  for (const std::string& variable : harmful_variables(subject.survey)) list += (list.empty() ? "" : ", ") + variable;
  if (list.empty()) return {CheckStatus::pass, "No CUDA variable that slows dispatch is set."};
  return {CheckStatus::warn, fmt::format("Dispatch is restricted by {}.", list)};
}

}  // namespace

Probe variables_probe() {
  return {.name = "variables",
          .role = Role::host,
          .unit = ProbeUnit::count,
          .better = Better::neither,
          .remedy = "Unset what the program does not rely on.",
          .measure = count_variables,
          .judge = judge_variables};
}

}  // namespace dispatchprobe::preflight
