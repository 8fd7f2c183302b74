#include "samples.hpp"

#include <sqlite3.h>
#include <zlib.h>

#include <stdexcept>

#include "base/error.hpp"
#include "formats/import.hpp"
#include "platform/files.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {

std::string sample_kineto_events() {
  const std::string whole = sample_kineto();
  const std::size_t first = whole.find('[', whole.find("traceEvents"));
  return whole.substr(first, whole.find("\n  ]", first) + 4 - first);
}

std::string sample_kineto() { return read_file(fixture("formats/kineto.json")); }

std::string sample_nsight(std::string_view changes) {
  return sqlite_file(read_file(fixture("formats/nsight.sql")) + std::string(changes));
}

std::string sqlite_file(std::string_view sql) {
  const platform::TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "made.sqlite";
  sqlite3* connection = nullptr;
  sqlite3_open(path.string().c_str(), &connection);
  const std::string script = "PRAGMA page_size = 512; PRAGMA synchronous = OFF; BEGIN;" + std::string(sql) + "; COMMIT";
  const int status = sqlite3_exec(connection, script.c_str(), nullptr, nullptr, nullptr);
  const std::string message = sqlite3_errmsg(connection);
  sqlite3_close(connection);
  if (status != SQLITE_OK) throw std::runtime_error(message);
  return read_file(path);
}

std::string gzipped(std::string_view bytes) {
  const platform::TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "made.gz";
  gzFile file = gzopen(path.string().c_str(), "wb");
  gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  gzclose(file);
  return read_file(path);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) throw std::invalid_argument("the sample has no " + std::string(from));
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Trace import_bytes(std::string_view bytes, std::string_view file_name) {
  const platform::TemporaryFolder folder;
  write_file(folder.path() / file_name, bytes);
  return formats::import_trace(folder.path() / file_name);
}

std::string refusal_of(std::string_view bytes, std::string_view file_name) {
  try {
    import_bytes(bytes, file_name);
  } catch (const BadInput& refusal) {
    return refusal.what();
  }
  return {};
}

}  // namespace dispatchprobe::test
