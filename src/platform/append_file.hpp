#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace dispatchprobe::platform {

// A file that only grows, created private to the user. Nothing is buffered, so a crash loses no finished append and
// a forked child repeats none. These throw BadInput.
class AppendFile {
 public:
  explicit AppendFile(const std::filesystem::path& path);
  ~AppendFile();
  AppendFile(const AppendFile&) = delete;
  AppendFile& operator=(const AppendFile&) = delete;

  void append(std::string_view bytes);

 private:
  bool still_ours() const;

  std::filesystem::path path_;
  std::intptr_t handle_;
  std::uint64_t identity_ = 0;
};

}  // namespace dispatchprobe::platform
