#include "jobs/devices.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "measure/worker.hpp"
#include "preflight/verdict.hpp"
#include "preflight/wording.hpp"
#include "report/check/check_report.hpp"
#include "report/json_parts.hpp"

namespace dispatchprobe::jobs {
namespace {

std::string devices_text(const Survey& survey, const report::Style& style) {
  const Machine& machine = survey.machine;
  report::Document page{style};
  page.add(report::Role::plain, joined({machine.os, fmt::format("driver model {}", name_of(machine.driver_model)),
                                        machine.driver_version.empty() ? "" : "driver " + machine.driver_version,
                                        "CUDA " + format_cuda_version(machine.cuda_version.value())},
                                       " · "));
  const auto right = [](const char* heading) { return report::Column{heading, report::Align::right}; };
  const auto shown = [](const std::optional<int>& value) { return value ? std::to_string(*value) : "?"; };
  report::Table table{{right("device"),
                       {"name"},
                       right("capability"),
                       right("SMs"),
                       right("memory"),
                       right("shared memory a block"),
                       right("copy engines")}};
  for (const Gpu& gpu : machine.gpus) {
    table.rows.push_back({std::to_string(gpu.id), gpu.name, shown(gpu.compute_major) + "." + shown(gpu.compute_minor),
                          shown(gpu.sm_count), format_size(gpu.memory_bytes.value()),
                          gpu.shared_bytes_per_block_opt_in ? format_size(*gpu.shared_bytes_per_block_opt_in) : "?",
                          shown(gpu.async_engines)});
  }
  page.add_table(table);
  for (const Gpu& gpu : machine.gpus) {
    const GpuSetup& setup = survey.setups.at(static_cast<std::size_t>(gpu.id));
    if (setup.driver_model == DriverModel::linux_native) continue;
    page.add(report::Role::plain, joined({fmt::format("Device {} is under {}.", gpu.id, describe_driver_model(setup)),
                                          preflight::driver_model_advice(gpu, setup)},
                                         " "));
  }
  page.add(report::Role::plain,
           "'dispatchprobe check' tests whether the driver batches launches, and whether copies share a queue.");
  for (const auto& [name, value] : machine.settings.value())
    page.add(report::Role::plain, fmt::format("{}={} is set.", name, value));
  return page.text();
}

}  // namespace

void print_devices(const Output& output) {
  const auto survey = measure::Worker().ask<Survey>(measure::message::Describe{});
  if (output.format != Format::json) return print(devices_text(survey, stdout_style(output)));
  report::Json document = report::json_document("dispatchprobe.devices/1");
  document["machine"] = report::json_of(survey.machine);
  document["setups"] = report::setups_json(survey);
  print(report::json_text(document));
}

}  // namespace dispatchprobe::jobs
