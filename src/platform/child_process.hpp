#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace dispatchprobe::platform {

// Whole messages, both ways, between a process and a child of it.
class Channel {
 public:
  // In a child started with `Command::with_channel`: its end. Throws BadInput in any other process.
  static Channel to_parent();

  explicit Channel(std::intptr_t handle) : handle_(handle) {}
  ~Channel();
  Channel(Channel&& other) noexcept;
  Channel& operator=(Channel&&) = delete;

  bool send(std::string_view message) const;   // false: the other end has gone
  bool wait_readable(Nanos timeout) const;     // true too once the other end has gone
  std::optional<std::string> receive() const;  // blocks; empty once the other end has gone

 private:
  [[noreturn]] static void refuse_stranger();

  // These block, and return how many bytes moved: 0 once the other end has gone.
  std::size_t write_some(const char* data, std::size_t size) const;
  std::size_t read_some(char* data, std::size_t size) const;

  std::intptr_t handle_;
};

struct Command {
  std::filesystem::path program;  // a bare name is looked for on PATH
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  // set on top of ours
  std::filesystem::path output_file;               // takes its standard output, if set
  std::filesystem::path error_file;                // takes its standard error, if set
  bool with_channel = false;
};

// A helper program of ours. It is killed when this is destroyed, and when this process ends.
class ChildProcess {
 public:
  explicit ChildProcess(const Command& command);  // throws BadInput if it cannot start
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  const Channel& channel() const { return channel_.value(); }

  int wait();                                  // its exit status, or 128 plus the signal that ended it
  std::optional<int> wait_for(Nanos timeout);  // the same, or nothing if it is still there
  void interrupt() const;                      // as Ctrl-C would
  void kill() const;                           // returns at once

 private:
  std::int64_t id_ = 0;
  std::shared_ptr<struct StartedProcess> started_;  // on Windows, where a process is more than its number
  std::optional<int> status_;
  std::optional<Channel> channel_;
};

std::optional<std::filesystem::path> find_on_path(std::string_view program);

}  // namespace dispatchprobe::platform
