#include "jobs/export.hpp"

#include <fmt/core.h>

#include <array>
#include <fstream>
#include <iostream>

#include "analysis/analyze.hpp"
#include "base/error.hpp"
#include "base/named_rows.hpp"
#include "base/text.hpp"
#include "jobs/inputs/find_traces.hpp"
#include "jobs/output.hpp"
#include "measure/try_twin.hpp"
#include "platform/files.hpp"

namespace dispatchprobe::jobs {
namespace {

void note_on_export(std::string_view note) { std::cerr << "dispatchprobe: " << note << '\n'; }

void export_perfetto(const Trace& trace, const ExportRequest& request, std::ostream& out) {
  const Report report = analysis::analyze(trace, request.window);
  if (const std::uint64_t left_out = formats::write_perfetto(trace, report, out); left_out > 0) {
    note_on_export(fmt::format("{} no arrow: by the tracer's clocks, the work starts no later than its call.",
                               counted(left_out, "operation has", "operations have")));
  }
}

void export_csv(const Trace& trace, const ExportRequest& request, std::ostream& out) {
  switch (request.rows.value_or(formats::CsvRows::operations)) {
    case formats::CsvRows::operations: return formats::write_operations_csv(trace, out);
    case formats::CsvRows::calls: return formats::write_calls_csv(trace, out);
    case formats::CsvRows::ranges: return formats::write_ranges_csv(trace, out);
    case formats::CsvRows::findings: return formats::write_findings_csv(analysis::analyze(trace, request.window), out);
  }
}

void export_folded(const Trace& trace, const ExportRequest& request, std::ostream& out) {
  if (request.weight == formats::Weight::memory) return formats::write_folded_memory(analysis::analyze(trace), out);
  formats::write_folded(trace, request.weight.value_or(formats::Weight::gpu), out);
}

void export_workload(const Trace& trace, const ExportRequest& request, std::ostream& out) {
  out << measure::workload_text(trace, request.window, request.anonymize);
}

void refuse_options_of_other_formats(const ExportRequest& request) {
  const auto only_for = [&](std::string_view name, std::string_view option, bool given) {
    if (given && request.exporter->name != name)
      throw BadInput(fmt::format("{} is for '--to {}' only. Leave it out, or change the format.", option, name));
  };
  only_for("folded", "--weight", request.weight.has_value());
  only_for("csv", "--rows", request.rows.has_value());
  only_for("workload", "--anonymize", request.anonymize);
  const std::string_view format = request.exporter->name;
  const bool has_window = format == "perfetto" || format == "workload" || request.rows == formats::CsvRows::findings;
  if (!has_window && !request.window.range.empty())
    throw BadInput("--range chooses the steps for findings or a workload, and this export has neither. Leave it out.");
}

}  // namespace

std::span<const Exporter> exporters() {
  static constexpr auto table = std::to_array<Exporter>({
      {"perfetto", "a timeline with the findings, for ui.perfetto.dev", export_perfetto},
      {"csv", "a table for a spreadsheet or pandas", export_csv},
      {"folded", "stacks for flamegraph.pl, inferno or speedscope", export_folded},
      {"workload", "the timing of one step, for 'run --workload'", export_workload},
  });
  return table;
}

const Exporter& find_exporter(std::string_view name) { return row_named(exporters(), name, "export format"); }

void export_trace(const ExportRequest& request) {
  refuse_options_of_other_formats(request);
  std::optional<platform::PendingFile> pending;
  if (!request.output.empty()) {
    refuse_overwriting("-o", request.output, {request.trace});
    if (request.output.extension() == ".dprobe") {
      throw BadInput(fmt::format("{} is a name for a recording, which an export is not. Choose another path.",
                                 request.output.string()));
    }
    pending.emplace(request.output);
  }
  const Trace trace = load_only_trace(request.trace);
  if (!trace.complete) note_on_export("the trace is incomplete, so this covers only what is whole.");
  if (trace.skipped_records > 0) {
    note_on_export(fmt::format("{} damaged or dropped by the tracer, and left out.",
                               counted(trace.skipped_records, "record was", "records were")));
  }
  if (!pending) return request.exporter->write(trace, request, std::cout);

  std::ofstream file(pending->path(), std::ios::binary);
  request.exporter->write(trace, request, file);
  file.close();
  if (!file) throw BadInput(fmt::format("cannot write {}. Check that its disk has room.", request.output.string()));
  pending->commit();
}

}  // namespace dispatchprobe::jobs
