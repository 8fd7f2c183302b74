#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "platform/append_file.hpp"

namespace dispatchprobe::platform {
namespace {

[[noreturn]] void refuse_append(const std::filesystem::path& path) {
  throw BadInput(
      fmt::format("cannot write {}: {}. Make room, or choose another path.", path.string(), std::strerror(errno)));
}

int open_for_append(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (file < 0) refuse_append(path);
  return file;
}

std::uint64_t inode_of(std::intptr_t file) {
  struct stat status{};
  return fstat(static_cast<int>(file), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

AppendFile::AppendFile(const std::filesystem::path& path)
    : path_(path), handle_(open_for_append(path)), identity_(inode_of(handle_)) {}

AppendFile::~AppendFile() {
  if (still_ours()) close(static_cast<int>(handle_));
}

// A traced program may close every descriptor, as daemons do, and get our number for a file of its own.
bool AppendFile::still_ours() const { return inode_of(handle_) == identity_; }

void AppendFile::append(std::string_view bytes) {
  if (!still_ours()) {
    const int again = open_for_append(path_);
    if (inode_of(again) != identity_) {  // the path may be that of a descriptor, and so the program's file by now
      close(again);
      throw BadInput(fmt::format("cannot write {}: the program has closed or removed it.", path_.string()));
    }
    handle_ = again;
  }
  while (!bytes.empty()) {
    const ssize_t written = write(static_cast<int>(handle_), bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) refuse_append(path_);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

}  // namespace dispatchprobe::platform
