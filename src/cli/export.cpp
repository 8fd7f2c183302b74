#include "jobs/export.hpp"

#include <fmt/core.h>

#include "cli/common_options.hpp"

namespace dispatchprobe::cli {
namespace {

Option exporter_option(jobs::ExportRequest& request) {
  Option option{.names = "--to",
                .value_name = "FORMAT",
                .take = [&request](const std::string& name) { request.exporter = &jobs::find_exporter(name); },
                .required = true};
  for (const jobs::Exporter& exporter : jobs::exporters()) {
    option.help += fmt::format("{}{}: {}", option.help.empty() ? "" : "; ", exporter.name, exporter.summary);
    option.choices.emplace_back(exporter.name);
  }
  return option;
}

std::vector<Option> export_options(jobs::ExportRequest& request) {
  return {
      {"file", "FILE", "Any trace that 'analyze' reads", [&](const std::string& path) { request.trace = path; }, true},
      exporter_option(request),
      file_option("-o,--output", "Write here, not to standard output", request.output),
      choice_option<formats::CsvRows>("--rows", "For csv: what a row is (default: the GPU's operations)", request.rows),
      choice_option<formats::Weight>(
          "--weight", "For folded: nanoseconds of GPU work (the default) or of GPU idleness, or host samples",
          request.weight),
      range_option("For findings and workload: count each range of this name as one step", request.window),
      flag_option("--anonymize", "For workload: leave out the names of the program, its kernels and its GPU",
                  request.anonymize)};
}

}  // namespace

Command export_command() {
  const auto request = std::make_shared<jobs::ExportRequest>();
  return {.name = "export",
          .summary = "Write a trace in another tool's format",
          .examples = R"(  dispatchprobe export app.dprobe --to perfetto -o timeline.json
  dispatchprobe export report.sqlite --to csv -o operations.csv
  dispatchprobe export app.dprobe --to workload --anonymize -o twin.toml   a reproducer with none of your code
  dispatchprobe export app.dprobe --to folded | flamegraph.pl > gpu.svg
  dispatchprobe export app.dprobe --to folded --weight idle -o idle.txt   what the GPU was waiting for)",
          .options = export_options(*request),
          .run = running(jobs::export_trace, request)};
}

}  // namespace dispatchprobe::cli
