#include "formats/nsight/nsight.hpp"

#include <fmt/core.h>

#include <fstream>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "formats/builder/framework.hpp"
#include "formats/nsight/export_reader.hpp"
#include "formats/refusals.hpp"
#include "platform/child_process.hpp"

namespace dispatchprobe::formats {
namespace {

void refuse_other_databases(const Database& database, const InputFile& file) {
  // It has tables of the same names, with memory kinds numbered differently.
  if (database.has_table("StringTable")) throw file.refusal(not_read("a recording of nvprof"));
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
  read_host_activity(reader);

  Trace trace = std::move(builder).finish();
  trace.provenance.tracer = Tracer::nsight_systems;
  recognise_framework(trace);
  trace.complete = !database.damaged();
  if (!trace.complete && trace.operations.empty() && trace.calls.empty()) throw file.refusal(cut_before_records());
  return trace;
}

Trace import_nsight_report(InputFile& file) {
  if (file.gzipped()) throw file.refusal("is a gzipped report of Nsight Systems. Run gunzip on it first.");
  const auto nsys = platform::find_on_path("nsys");
  if (!nsys) throw export_by_hand(file, "nsys is not on PATH");

  const platform::TemporaryFolder scratch;
  const std::filesystem::path output = scratch.path() / "export.sqlite";
  const std::filesystem::path errors = scratch.path() / "errors.txt";
  platform::ChildProcess exporter({.program = *nsys,
                                   .arguments = {"export", "--type", "sqlite", "--output", output.string(),
                                                 std::filesystem::absolute(file.path()).string()},
                                   .output_file = scratch.path() / "output.txt",
                                   .error_file = errors});
  if (exporter.wait() != 0 || !std::filesystem::exists(output)) {
    throw export_by_hand(file, fmt::format("the nsys on PATH could not export it ({})", last_line_of(errors)));
  }
  InputFile exported(output);
  return import_nsight_export(exported);
}

}  // namespace dispatchprobe::formats
