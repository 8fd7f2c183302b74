#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <utility>

#include "base/error.hpp"
#include "platform/memory_file.hpp"

namespace dispatchprobe::platform {
namespace {

struct stat status_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

std::string path_of_own(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

bool links_to_memory_file(const std::filesystem::path& link, const std::string& name) {
  std::error_code closed;
  const std::string target = std::filesystem::read_symlink(link, closed).string();
  return target == "/memfd:" + name + " (deleted)";
}

class Memfd : public MemoryFile {
 public:
  explicit Memfd(int descriptor) : descriptor_(descriptor), identity_(status_of(descriptor)) {}
  ~Memfd() override {
    if (Memfd::is_still_open()) close(descriptor_);
  }
  Memfd(const Memfd&) = delete;
  Memfd& operator=(const Memfd&) = delete;

  std::filesystem::path path() const override { return path_of_own(descriptor_); }

  bool is_still_open() const override {
    const struct stat now = status_of(descriptor_);
    return now.st_ino == identity_.st_ino && now.st_dev == identity_.st_dev;
  }

  std::string read_start() const override { return read(0, 4096); }

  void replace(std::string_view contents) override {
    if (ftruncate(descriptor_, 0) != 0 || pwrite(descriptor_, contents.data(), contents.size(), 0) < 0)
      throw BadInput(fmt::format("cannot write to the process: {}. It may be out of memory.", std::strerror(errno)));
  }

  std::string take_new_bytes() override {
    constexpr off_t most_at_once = 64 << 20;
    std::string bytes = read(taken_, std::clamp<off_t>(status_of(descriptor_).st_size - taken_, 0, most_at_once));
    taken_ += std::ssize(bytes);
    if (!bytes.empty()) fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, taken_);
    return bytes;
  }

  bool try_lock() override {
    struct flock whole{.l_type = F_WRLCK};
    return fcntl(descriptor_, F_SETLK, &whole) == 0;
  }

  bool is_locked_by_another() const override {
    struct flock whole{.l_type = F_WRLCK};
    return is_still_open() && fcntl(descriptor_, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
  }

 private:
  std::string read(off_t from, off_t count) const {
    std::string bytes(static_cast<std::size_t>(count), '\0');
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(0, pread(descriptor_, bytes.data(), bytes.size(), from))));
    return bytes;
  }

  int descriptor_;
  struct stat identity_;
  off_t taken_ = 0;
};

// The process can put another file behind the link at any moment, and root would open any. So it is pinned first.
int open_memory_file(const std::filesystem::path& link, const std::string& name) {
  const int pinned = open(link.c_str(), O_PATH | O_CLOEXEC);
  if (pinned < 0) return -1;
  const std::string own = path_of_own(pinned);
  const int descriptor = links_to_memory_file(own, name) ? open(own.c_str(), O_RDWR | O_CLOEXEC) : -1;
  close(pinned);
  return descriptor;
}

}  // namespace

std::unique_ptr<MemoryFile> MemoryFile::create(const std::string& name) {
  int descriptor = memfd_create(name.c_str(), MFD_CLOEXEC);
  if (descriptor < 0) throw BadInput(fmt::format("memfd_create failed: {}.", std::strerror(errno)));
  // A program that has closed all its files counts on getting the low numbers next, and 0 to 2 above all.
  constexpr int out_of_the_way = 200;
  if (const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, out_of_the_way); moved >= 0)
    close(std::exchange(descriptor, moved));
  fchmod(descriptor, 0600);
  return std::make_unique<Memfd>(descriptor);
}

std::unique_ptr<MemoryFile> MemoryFile::open_in(std::int64_t process, const std::string& name) {
  std::error_code error;
  std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", process), error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    if (!links_to_memory_file(entry->path(), name)) continue;
    if (const int descriptor = open_memory_file(entry->path(), name); descriptor >= 0)
      return std::make_unique<Memfd>(descriptor);
  }
  if (error != std::errc::permission_denied) return nullptr;
  throw BadInput(fmt::format(
      "process {} is another user's, or has changed its user. Only its owner or root may capture it: use sudo.",
      process));
}

std::string variable_of_process(std::int64_t process, std::string_view name) {
  std::ifstream environment(fmt::format("/proc/{}/environ", process));
  const std::string start = std::string(name) + "=";
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry.starts_with(start)) return entry.substr(start.size());
  }
  return {};
}

std::string command_line_of_process(std::int64_t process) {
  std::ifstream words(fmt::format("/proc/{}/cmdline", process));
  return {std::istreambuf_iterator<char>(words), {}};
}

}  // namespace dispatchprobe::platform
