#include "formats/nsight/nsight.hpp"

#include <fmt/core.h>

#include <fstream>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "formats/builder/framework.hpp"
#include "formats/foreign.hpp"
#include "formats/nsight/export_reader.hpp"
#include "formats/refusals.hpp"
#include "platform/child_process.hpp"

namespace dispatchprobe::formats {
namespace {

void refuse_other_databases(const Database& database, const InputFile& file) {
  for (const std::string& table : database.tables()) {
    if (const auto format = foreign_format(Mark::table, table)) throw file.refusal(*format);
  }
  if (database.has_table("StringIds")) return;
  throw file.refusal(database.damaged() ? cut_before_records() : not_a_trace("an SQLite database of another program"));
}

// A name that starts with a dash must not pass for an option.
std::string as_argument(const std::filesystem::path& path) {
  return shell_word(printable(path.string().starts_with('-') ? ("." / path).string() : path.string()));
}

BadInput export_by_hand(const InputFile& file, std::string_view why) {
  const std::filesystem::path output = std::filesystem::path(file.path()).replace_extension(".sqlite");
  return file.refusal(
      fmt::format("is a report that only Nsight Systems can read, and {}. With the version that recorded it, or a "
                  "later one, run\n  nsys export --type sqlite --output {} {}\nand give dispatchprobe that output.",
                  why, as_argument(output), as_argument(file.path())));
}

std::string last_line_of(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string last;
  for (std::string line; std::getline(file, line);) {
    if (!trimmed(line).empty()) last = trimmed(line).substr(0, 300);
  }
  return printable(last);
}

}  // namespace

Trace import_nsight_export(InputFile& file) {
  Database database(file);
  refuse_other_databases(database, file);
  TraceBuilder builder;
  ExportReader reader(database, builder);
  read_machine(reader);
  read_gpu_activity(reader);
  read_gpu_metrics(reader);
  read_host_activity(reader);

  builder.trace().provenance.tracer = Tracer::nsight_systems;
  builder.trace().complete = !database.damaged();
  Trace trace = std::move(builder).finish();
  recognise_framework(trace);
  if (!database.damaged()) return trace;
  if (trace.operations.empty() && trace.calls.empty()) throw file.refusal(cut_before_records());
  trace.warnings.insert(trace.warnings.begin(), cut_or_damaged());
  return trace;
}

Trace import_nsight_report(InputFile& file) {
  const auto nsys = platform::find_on_path("nsys");
  if (!nsys && file.compressed()) throw file.refusal("is a compressed report of Nsight Systems. Decompress it first.");
  if (!nsys) throw export_by_hand(file, "nsys is not on PATH");

  const platform::TemporaryFolder scratch;
  std::filesystem::path report = std::filesystem::absolute(file.path());
  if (file.compressed()) {
    report = scratch.path() / "report.nsys-rep";
    std::uint64_t bytes = 0;
    file.unpack(file, report, bytes);
  }
  const std::filesystem::path output = scratch.path() / "export.sqlite";
  const std::filesystem::path errors = scratch.path() / "errors.txt";
  platform::ChildProcess exporter(
      {.program = *nsys,
       .arguments = {"export", "--type", "sqlite", "--output", output.string(), report.string()},
       .output_file = scratch.path() / "output.txt",
       .error_file = errors});
  if (exporter.wait() != 0 || !std::filesystem::exists(output)) {
    throw export_by_hand(file, fmt::format("the nsys on PATH could not export it ({})", last_line_of(errors)));
  }
  InputFile exported(output);
  return import_nsight_export(exported);
}

}  // namespace dispatchprobe::formats
