#include "jobs/export.hpp"

#include <fmt/core.h>

#include <memory>

#include "cli/choice.hpp"
#include "cli/command.hpp"

namespace dispatchprobe::cli {

Command export_command() {
  const auto request = std::make_shared<jobs::ExportRequest>();
  std::string offered;
  for (const formats::Exporter& exporter : formats::exporters()) {
    offered += fmt::format("{}{}: {}", offered.empty() ? "" : "; ", exporter.name, exporter.summary);
  }
  return {
      .name = "export",
      .summary = "Write a trace in another tool's format",
      .examples = R"(  dispatchprobe export app.dprobe --to folded | flamegraph.pl > gpu.svg
  dispatchprobe export app.dprobe --to folded --weight idle -o idle.txt   what the GPU was waiting for)",
      .options = {{"file", "FILE", "Any trace that 'analyze' reads",
                   [request](const std::string& value) { request->trace = value; }, true},
                  {"--to", "FORMAT", offered,
                   [request](const std::string& value) { request->exporter = &formats::find_exporter(value); }, true},
                  {"-o,--output", "FILE", "Write here, not to standard output",
                   [request](const std::string& value) { request->output = value; }},
                  {"--weight", "gpu|idle|samples",
                   "For folded: nanoseconds of GPU work (the default) or of GPU idleness, or host samples",
                   [request](const std::string& value) {
                     request->options.weight = parse_choice<formats::Weight>(value);
                   }}},
      .run =
          [request] {
            jobs::export_trace(*request);
            return 0;
          },
  };
}

}  // namespace dispatchprobe::cli
