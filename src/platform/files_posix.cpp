#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>

#include "model/error.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::platform {
namespace {

namespace fs = std::filesystem;

fs::path make_temporary_folder() {
  const std::string chosen = environment_variable("TMPDIR").value_or("");
  const std::string parent = chosen.empty() ? "/tmp" : chosen;
  std::string name = parent + "/dispatchprobe-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw BadInput(fmt::format("cannot make a temporary folder in {}: {}. Set TMPDIR to a writable folder.", parent,
                               std::strerror(errno)));
  }
  return name;
}

[[noreturn]] void refuse_destination(const fs::path& destination, std::string_view reason) {
  throw BadInput(fmt::format("cannot write {}: {}. Choose another path.", destination.string(), reason));
}

// Devices and pipes, such as /dev/stdout, must be written to and never replaced.
bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

fs::path through_links(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::canonical(path, error);
  return error || is_special(path) ? path : target;
}

fs::path make_draft(const fs::path& destination, Readers readers) {
  std::error_code ignored;
  if (!destination.has_filename() || fs::is_directory(destination, ignored)) {
    refuse_destination(destination, "it names a folder, not a file");
  }
  if (access(destination.c_str(), W_OK) != 0 && errno != ENOENT) refuse_destination(destination, std::strerror(errno));
  const fs::path folder = is_special(destination) ? fs::temp_directory_path() : destination.parent_path();
  fs::path draft = folder / fmt::format(".dispatchprobe-{:08x}.part", std::random_device()());
  const int file =
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, readers == Readers::owner ? 0600 : 0666);
  if (file < 0) refuse_destination(destination, std::strerror(errno));
  close(file);
  return draft;
}

}  // namespace

TemporaryFolder::TemporaryFolder() : path_(make_temporary_folder()), guard_(path_) {}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

PendingFile::PendingFile(const fs::path& destination, Readers readers)
    : destination_(through_links(destination)), draft_(make_draft(destination_, readers)), guard_(draft_) {}

PendingFile::~PendingFile() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

void PendingFile::commit() {
  if (is_special(destination_)) {
    std::ofstream out(destination_, std::ios::binary);
    out << std::ifstream(draft_, std::ios::binary).rdbuf();
    if (out.flush().bad()) refuse_destination(destination_, std::strerror(errno));
    return;
  }
  std::error_code error;
  fs::rename(draft_, destination_, error);
  if (error) refuse_destination(destination_, error.message());
}

void PendingFile::commit(std::string_view contents) {
  std::ofstream file(draft_, std::ios::binary);
  file << contents;
  file.close();
  if (!file) refuse_destination(destination_, std::strerror(errno));
  commit();
}

}  // namespace dispatchprobe::platform
