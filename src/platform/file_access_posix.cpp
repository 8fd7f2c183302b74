#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "platform/file_access.hpp"

namespace dispatchprobe::platform {
namespace {

Refusal refusal_unless(bool succeeded) { return succeeded ? Refusal() : std::strerror(errno); }

}  // namespace

std::filesystem::path system_temporary_folder() { return "/tmp"; }

bool is_special(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored);
}

Refusal why_not_writable(const std::filesystem::path& file) {
  return refusal_unless(access(file.c_str(), W_OK) == 0 || errno == ENOENT);
}

Refusal create_private_folder(const std::filesystem::path& folder) {
  return refusal_unless(mkdir(folder.c_str(), 0700) == 0);
}

Refusal create_new_file(const std::filesystem::path& file, Readers readers) {
  const int made = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, readers == Readers::owner ? 0600 : 0666);
  return refusal_unless(made >= 0 && close(made) == 0);
}

Refusal move_over(const std::filesystem::path& from, const std::filesystem::path& to) {
  return refusal_unless(std::rename(from.c_str(), to.c_str()) == 0);
}

}  // namespace dispatchprobe::platform
