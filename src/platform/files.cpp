#include "platform/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <random>

#include "base/error.hpp"
#include "platform/file_access.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::platform {
namespace {

namespace fs = std::filesystem;

fs::path make_temporary_folder() {
  const std::string chosen = environment_variable("TMPDIR").value_or("");
  const fs::path parent = chosen.empty() ? system_temporary_folder() : fs::path(chosen);
  std::random_device random;
  fs::path folder = parent / fmt::format("dispatchprobe-{:08x}{:08x}", random(), random());
  if (const Refusal refusal = create_private_folder(folder)) {
    throw BadInput(fmt::format("cannot make a temporary folder in {}: {}. Set TMPDIR to a writable folder.",
                               parent.string(), *refusal));
  }
  return folder;
}

[[noreturn]] void refuse_destination(const fs::path& destination, std::string_view reason) {
  throw BadInput(fmt::format("cannot write {}: {}. Choose another path.", destination.string(), reason));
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
  if (const Refusal refusal = why_not_writable(destination)) refuse_destination(destination, *refusal);
  const fs::path folder = is_special(destination) ? fs::temp_directory_path() : destination.parent_path();
  fs::path draft = folder / fmt::format(".dispatchprobe-{:08x}.part", std::random_device()());
  if (const Refusal refusal = create_new_file(draft, readers)) refuse_destination(destination, *refusal);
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
    std::ifstream in(draft_, std::ios::binary);
    // Not `out << in.rdbuf()`, which stops without a word once some has been written.
    const auto end = std::copy(std::istreambuf_iterator<char>(in), {}, std::ostreambuf_iterator<char>(out));
    if (end.failed() || !out.flush()) refuse_destination(destination_, std::strerror(errno));
    return;
  }
  if (const Refusal refusal = move_over(draft_, destination_)) refuse_destination(destination_, *refusal);
}

void PendingFile::commit(std::string_view contents) {
  std::ofstream file(draft_, std::ios::binary);
  file << contents;
  file.close();
  if (!file) refuse_destination(destination_, std::strerror(errno));
  commit();
}

}  // namespace dispatchprobe::platform
