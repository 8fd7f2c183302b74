#include "preflight/result_json.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/utc.hpp"

namespace dispatchprobe::preflight {
namespace {

using JsonValue = simdjson::simdjson_result<simdjson::dom::element>;

[[noreturn]] void refuse_field(std::string_view key) {
  throw BadInput(fmt::format("has no valid '{}', so it is not a whole result of 'check'", key));
}

// Absent where the field is missing or null.
template <typename Value>
std::optional<Value> optional_field(const JsonValue& object, std::string_view key) {
  const JsonValue field = object[key];
  if (field.error() != simdjson::SUCCESS || field.is_null()) return std::nullopt;
  Value value{};
  if (field.get(value) != simdjson::SUCCESS) refuse_field(key);
  return value;
}

template <typename Value>
Value required_field(const JsonValue& object, std::string_view key) {
  const auto value = optional_field<Value>(object, key);
  if (!value) refuse_field(key);
  return *value;
}

std::string text_field(const JsonValue& object, std::string_view key) {
  return std::string(optional_field<std::string_view>(object, key).value_or(""));
}

template <typename Enum>
std::optional<Enum> choice_field(const JsonValue& object, std::string_view key) {
  return enum_named<Enum>(optional_field<std::string_view>(object, key).value_or(""));
}

CheckStatus status_field(const JsonValue& object) {
  const auto status = choice_field<CheckStatus>(object, "status");
  if (!status) refuse_field("status");
  return *status;
}

std::optional<int> device_field(const JsonValue& object, std::string_view key) {
  const auto number = optional_field<double>(object, key);  // a tool that rewrote the file may have made 0 into 0.0
  if (!number) return std::nullopt;
  if (*number < 0 || *number > 0xffff || *number != std::floor(*number)) refuse_field(key);
  return static_cast<int>(*number);
}

template <typename Read>
void for_each_item(const JsonValue& object, std::string_view key, const Read& read) {
  const auto items = optional_field<simdjson::dom::array>(object, key);
  if (!items) return;
  for (simdjson::dom::element item : *items) read(JsonValue(simdjson::dom::element(item)));
}

ProbeResult probe_from(const JsonValue& probe) {
  return {.name = std::string(required_field<std::string_view>(probe, "name")),
          .gpu = device_field(probe, "gpu"),
          .status = status_field(probe),
          .unit = choice_field<ProbeUnit>(probe, "unit").value_or(ProbeUnit::count),
          .measured = {optional_field<double>(probe, "value"), optional_field<double>(probe, "noise").value_or(0)},
          .summary = text_field(probe, "summary"),
          .remedy = text_field(probe, "remedy")};
}

GpuSetup setup_from(const JsonValue& setup) {
  return {.uuid = text_field(setup, "uuid"),
          .mig_profile = text_field(setup, "mig_profile"),
          .mps = optional_field<bool>(setup, "mps").value_or(false),
          .driver_model = choice_field<DriverModel>(setup, "driver_model").value_or(DriverModel::unknown),
          .pending_driver_model = choice_field<DriverModel>(setup, "pending_driver_model"),
          .hardware_scheduling = optional_field<bool>(setup, "hardware_scheduling")};
}

Survey survey_from(const JsonValue& document) {
  const JsonValue machine = document["machine"];
  Survey survey{
      .machine = {.os = text_field(machine, "os"),
                  .cpu = text_field(machine, "cpu"),
                  .driver_model = choice_field<DriverModel>(machine, "driver_model").value_or(DriverModel::unknown),
                  .driver_version = text_field(machine, "driver_version")},
      .cpu_quota = optional_field<double>(document, "cpu_quota")};
  if (const auto settings = optional_field<simdjson::dom::object>(machine, "settings")) {
    survey.machine.settings.emplace();
    for (const auto [name, value] : *settings) {
      if (value.is_string()) survey.machine.settings->emplace(name, value.get_string().value_unsafe());
    }
  }
  for_each_item(machine, "gpus", [&](const JsonValue& gpu) {
    survey.machine.gpus.push_back(
        {.id = static_cast<int>(survey.machine.gpus.size()), .name = text_field(gpu, "name")});
  });
  for_each_item(document, "setups", [&](const JsonValue& setup) { survey.setups.push_back(setup_from(setup)); });
  survey.setups.resize(survey.machine.gpus.size());
  return survey;
}

}  // namespace

CheckResult parse_check_result(const std::string& text) {
  thread_local simdjson::dom::parser parser;  // keeps its buffers from one file of a fleet to the next
  if (trimmed(text).empty()) throw BadInput("is empty");
  const JsonValue document = parser.parse(text);
  if (document.error() != simdjson::SUCCESS) throw BadInput("is not valid JSON, or was cut short");
  const std::string schema = text_field(document, "schema");
  if (schema != check_schema) {
    throw BadInput(schema.starts_with("dispatchprobe.check/") ? "is from a later dispatchprobe"
                                                              : "is not a result of 'check'");
  }
  const auto time = parse_utc(text_field(document, "time"));
  if (!time) refuse_field("time");

  CheckResult result{.status = status_field(document),
                     .node = std::string(required_field<std::string_view>(document, "node")),
                     .time = *time,
                     .survey = survey_from(document),
                     .error = text_field(document, "error")};
  result.probes.reserve(required_field<simdjson::dom::array>(document, "probes").size());
  for_each_item(document, "probes", [&](const JsonValue& probe) { result.probes.push_back(probe_from(probe)); });
  if (result.probes.empty() && result.status != CheckStatus::fail) refuse_field("probes");
  for (const ProbeResult& probe : result.probes) {
    if (probe.gpu && *probe.gpu >= std::ssize(result.survey.machine.gpus)) refuse_field("gpu");
    if (probe.measured.value.value_or(0) < 0) refuse_field("value");
  }
  for_each_item(document, "verdicts", [&](const JsonValue& verdict) {
    result.verdicts.push_back({device_field(verdict, "gpu").value_or(0),
                               choice_field<Culprit>(verdict, "culprit").value_or(Culprit::inconclusive),
                               text_field(verdict, "summary"), text_field(verdict, "remedy")});
  });
  return result;
}

}  // namespace dispatchprobe::preflight
