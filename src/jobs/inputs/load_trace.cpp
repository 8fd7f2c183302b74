#include "jobs/inputs/load_trace.hpp"

#include <string>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/builder/xla_waits.hpp"
#include "formats/import.hpp"
#include "formats/input_file.hpp"
#include "platform/files.hpp"
#include "store/layout.hpp"
#include "store/reader.hpp"

namespace dispatchprobe::jobs {
namespace {

Trace load_by_content(const std::filesystem::path& path) {
  if (store::is_recording(path)) return store::read_recording(path);
  formats::InputFile file(path);
  if (!file.head().starts_with(store::signature)) return formats::import_trace(path);
  const platform::TemporaryFolder scratch;
  const std::filesystem::path plain = scratch.path() / path.filename();
  std::uint64_t bytes = 0;
  file.unpack(file, plain, bytes);
  return store::read_recording(plain);
}

}  // namespace

Trace load_trace(const TraceFile& file) {
  try {
    Trace trace = load_by_content(file.path);
    add_xla_waits(trace);
    return trace;
  } catch (const BadInput& error) {
    std::string message = error.what();
    const std::string path = printable(file.path.string());
    if (!message.starts_with(path)) throw;
    throw BadInput(message.replace(0, path.size(), printable(file.name.string())));
  }
}

bool is_trace(const std::filesystem::path& path) {
  if (store::is_recording(path)) return true;
  formats::InputFile file(path);
  return file.head().starts_with(store::signature) || formats::looks_like_trace(file);
}

}  // namespace dispatchprobe::jobs
