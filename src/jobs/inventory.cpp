#include "jobs/inventory.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/rules/rules.hpp"
#include "jobs/workers/worker.hpp"
#include "preflight/verdict.hpp"
#include "preflight/wording.hpp"
#include "report/check/check_report.hpp"
#include "report/figures.hpp"
#include "report/json_parts.hpp"
#include "report/table.hpp"
#include "workload/patterns/patterns.hpp"
#include "workload/strategies/strategies.hpp"

namespace dispatchprobe::jobs {
namespace {

std::string options_taken(const workload::Pattern& pattern) {
  std::vector<std::string> options;
  for (const workload::PatternOption& option : workload::all_pattern_options()) {
    const auto value = pattern.defaults.find(option.name);
    if (value != pattern.defaults.end())
      options.push_back(fmt::format("--{}{}{}", option.name, value->second.empty() ? "" : "=", value->second));
  }
  return joined(options, " ");
}

std::string catalogue_text(const report::Style& style) {
  report::Page page(style);
  const auto section = [&](const char* heading, const auto& items, const auto& add_rows) {
    report::Table table{{{}, {"", report::Align::prose}}};
    for (const auto& item : items) add_rows(table.rows, item);
    page.gap();
    page.line({{heading, report::Tone::strong}});
    report::write_table(page, table);
  };
  section("Patterns, for 'run --pattern'", workload::all_patterns(), [&](auto& rows, const workload::Pattern& pattern) {
    rows.push_back({pattern.name, pattern.summary});
    if (style.details) rows.push_back({"", {options_taken(pattern), report::Tone::faint}});
  });
  section("Strategies, for 'run --strategy'", workload::all_strategies(),
          [](auto& rows, const workload::Strategy& strategy) { rows.push_back({strategy.name, strategy.summary}); });
  section("Findings", analysis::rules(),
          [](auto& rows, const analysis::Rule& rule) { rows.push_back({rule.code, rule.shows}); });
  page.gap();
  page.paragraph(style.details ? "More: dispatchprobe explain NAME"
                               : "More: dispatchprobe explain NAME; 'list --details' gives each pattern's options.");
  return page.text();
}

std::string catalogue_json() {
  report::Json document = report::json_document("dispatchprobe.list/1");
  for (const workload::Pattern& pattern : workload::all_patterns()) {
    report::Json options = report::Json::object();
    for (const auto& [name, value] : pattern.defaults) options[name] = report::text_or_null(value);
    document["patterns"].push_back({{"name", pattern.name}, {"summary", pattern.summary}, {"options", options}});
  }
  for (const workload::Strategy& strategy : workload::all_strategies()) {
    document["strategies"].push_back({{"name", strategy.name}, {"summary", strategy.summary}});
  }
  for (const auto& rule : analysis::rules()) {
    document["findings"].push_back({{"code", rule.code}, {"area", name_of(rule.area)}, {"summary", rule.shows}});
  }
  return report::json_text(document);
}

std::string devices_text(const Survey& survey, const report::Style& style) {
  const Machine& machine = survey.machine;
  report::Page page(style);
  page.paragraph(joined({machine.os, fmt::format("driver model {}", name_of(machine.driver_model)),
                         machine.driver_version.empty() ? "" : "driver " + machine.driver_version,
                         "CUDA " + format_cuda_version(machine.cuda_version.value())},
                        " · "));
  page.gap();
  const auto right = [](const char* heading) { return report::Column{heading, report::Align::right}; };
  const auto shown = [](const std::optional<int>& value) { return value ? std::to_string(*value) : "?"; };
  report::Table table{{right("device"),
                       {"name"},
                       right("compute"),
                       right("SMs"),
                       right("memory"),
                       right("shared a block"),
                       right("copy engines")}};
  for (const Gpu& gpu : machine.gpus) {
    table.rows.push_back({std::to_string(gpu.id), gpu.name, shown(gpu.compute_major) + "." + shown(gpu.compute_minor),
                          shown(gpu.sm_count), format_size(gpu.memory_bytes.value()),
                          gpu.shared_bytes_per_block_opt_in ? format_size(*gpu.shared_bytes_per_block_opt_in) : "?",
                          shown(gpu.async_engines)});
  }
  report::write_table(page, table);
  page.gap();
  for (const Gpu& gpu : machine.gpus) {
    const GpuSetup& setup = survey.setups.at(static_cast<std::size_t>(gpu.id));
    if (setup.driver_model == DriverModel::linux_native) continue;
    page.paragraph(joined({fmt::format("Device {} is under {}.", gpu.id, describe_driver_model(setup)),
                           preflight::driver_model_advice(gpu, setup)},
                          " "));
  }
  page.paragraph("'dispatchprobe check' tests whether the driver batches launches, and whether copies share a queue.");
  for (const auto& [name, value] : machine.settings.value()) page.paragraph(fmt::format("{}={} is set.", name, value));
  return page.text();
}

}  // namespace

void print_catalogue(const Output& output) {
  print(output.format == Format::json ? catalogue_json() : catalogue_text(stdout_style(output)));
}

void print_devices(const Output& output) {
  const Survey survey = survey_through_worker();
  if (output.format != Format::json) return print(devices_text(survey, stdout_style(output)));
  report::Json document = report::json_document("dispatchprobe.devices/1");
  document["machine"] = report::json_of(survey.machine);
  document["setups"] = report::setups_json(survey);
  print(report::json_text(document));
}

}  // namespace dispatchprobe::jobs
