#include "record/injection_settings.hpp"

#include <array>
#include <functional>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/memory_file.hpp"
#include "platform/system.hpp"
#include "platform/traced_program.hpp"
#include "record/notices.hpp"

namespace dispatchprobe::record {
namespace {

std::string setting_variable(std::string_view name) { return "DISPATCHPROBE_TRACE_" + std::string(name); }

std::optional<InjectionSettings> settings_in(const std::function<std::string(const std::string&)>& variable) {
  const auto setting = [&](std::string_view name) { return variable(setting_variable(name)); };
  if (setting("PARTS").empty() || setting("CONTROL").empty()) return std::nullopt;
  return InjectionSettings{.capture = {.delay = number_in<Nanos>(setting("DELAY")).value_or(0),
                                       .duration = number_in<Nanos>(setting("DURATION")),
                                       .trigger = enum_named<Trigger>(setting("TRIGGER")).value_or(Trigger::none),
                                       .range = setting("RANGE"),
                                       .graphs = enum_named<GraphDetail>(setting("GRAPHS")).value_or(GraphDetail::node),
                                       .stacks = !setting("STACKS").empty(),
                                       .every_step = !setting("EVERY_STEP").empty(),
                                       .python_lines = setting("NO_PYTHON").empty(),
                                       .memory = enum_named<MemoryDetail>(setting("MEMORY"))},
                           .program_start = number_in<Nanos>(setting("START")).value_or(0),
                           .has_old_gpu = !setting("OLD_GPU").empty(),
                           .parts_folder = setting("PARTS"),
                           .control_folder = setting("CONTROL"),
                           .heap_profiler = setting("HEAP")};
}

}  // namespace

bool InjectionSettings::is_permitted() const {
  std::error_code ignored;
  return std::filesystem::exists(permit_file(), ignored);
}

std::map<std::string, std::string> InjectionSettings::to_environment() const {
  return {{setting_variable("DELAY"), std::to_string(capture.delay)},
          {setting_variable("DURATION"), capture.duration ? std::to_string(*capture.duration) : ""},
          {setting_variable("TRIGGER"), std::string(name_of(capture.trigger))},
          {setting_variable("RANGE"), capture.range},
          {setting_variable("GRAPHS"), std::string(name_of(capture.graphs))},
          {setting_variable("STACKS"), capture.stacks ? "1" : ""},
          {setting_variable("EVERY_STEP"), capture.every_step ? "1" : ""},
          {setting_variable("NO_PYTHON"), capture.python_lines ? "" : "1"},
          {setting_variable("MEMORY"), capture.memory ? std::string(name_of(*capture.memory)) : ""},
          {setting_variable("HEAP"), heap_profiler.string()},
          {setting_variable("START"), std::to_string(program_start)},
          {setting_variable("OLD_GPU"), has_old_gpu ? "1" : ""},
          {setting_variable("PARTS"), parts_folder.string()},
          {setting_variable("CONTROL"), control_folder.string()}};
}

std::optional<InjectionSettings> InjectionSettings::from_environment() {
  return settings_in([](const std::string& name) { return platform::environment_variable(name).value_or(""); });
}

std::string InjectionSettings::to_request() const {
  std::string request;
  for (const auto& [name, value] : to_environment()) request.append(name).append("=").append(value).push_back('\0');
  return request + "end";
}

std::optional<InjectionSettings> InjectionSettings::from_request(const std::string& request) {
  if (!request.ends_with("end")) return std::nullopt;
  return settings_in([&](const std::string& name) -> std::string {
    const std::size_t at = request.find(name + "=");
    return at == std::string::npos ? "" : request.c_str() + at + name.size() + 1;
  });
}

bool is_started_in_standby(std::int64_t process) {
  return platform::variable_of_process(process, cuda_injection_variable).ends_with(platform::injected_library_name()) &&
         platform::variable_of_process(process, setting_variable("PARTS")).empty();
}

bool is_in_standby(std::int64_t process) {
  try {
    return platform::MemoryFile::open_in(process, standby_control_name) != nullptr;
  } catch (const BadInput&) {
    return false;
  }
}

std::optional<JobRank> rank_from_environment() {
  // Innermost launcher first: torchrun and mpirun are often started by Slurm.
  constexpr auto launchers = std::to_array<std::pair<const char*, const char*>>({
      {"RANK", "WORLD_SIZE"},
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"PMI_RANK", "PMI_SIZE"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
  });
  const auto number = [](const char* name) {
    return number_in<int>(platform::environment_variable(name).value_or(""));
  };
  for (const auto& [rank, size] : launchers) {
    if (number(rank) >= 0) return JobRank{*number(rank), number(size)};
  }
  return std::nullopt;
}

bool wants_latency_timestamps() { return platform::describe_host().driver_model != DriverModel::linux_native; }

}  // namespace dispatchprobe::record
