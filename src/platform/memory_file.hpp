#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace dispatchprobe::platform {

// A file that is in no folder. It needs no writable disk, goes when its process does, and can be reached only by that
// process's owner or root, from outside its container too. Linux only.
class MemoryFile {
 public:
  // These throw BadInput. The second gives null if the process has no such file.
  static std::unique_ptr<MemoryFile> create(const std::string& name);
  static std::unique_ptr<MemoryFile> open_in(std::int64_t process, const std::string& name);

  virtual ~MemoryFile() = default;

  virtual std::filesystem::path path() const = 0;  // for this process
  virtual bool is_still_open() const = 0;          // a program may close every descriptor, as daemons do

  virtual std::string read_start() const = 0;  // up to 4 KiB
  virtual void replace(std::string_view contents) = 0;
  // What was added since the last time. Its memory is given back.
  virtual std::string take_new_bytes() = 0;

  // The lock lasts until this object or its process is gone.
  virtual bool try_lock() = 0;
  virtual bool is_locked_by_another() const = 0;
};

// What another process was started with; empty where that cannot be read.
std::string variable_of_process(std::int64_t process, std::string_view name);
std::string command_line_of_process(std::int64_t process);  // each word ends in a zero byte

}  // namespace dispatchprobe::platform
