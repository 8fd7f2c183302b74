#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "base/error.hpp"
#include "platform/child_process.hpp"
#include "platform/started_process.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::platform {
namespace {

constexpr DWORD pipe_bytes = 64 * kibibyte;

// One read or write of a pipe. Only those that are asynchronous can be given a time limit.
class PipeTransfer {
 public:
  explicit PipeTransfer(std::intptr_t pipe) : pipe_(reinterpret_cast<HANDLE>(pipe)) { state_.hEvent = done_.get(); }

  void read(char* data, std::size_t size) { note(ReadFile(pipe_, data, at_most_full(size), nullptr, &state_)); }
  void write(const char* data, std::size_t size) { note(WriteFile(pipe_, data, at_most_full(size), nullptr, &state_)); }

  bool ends_within(Nanos timeout) {
    const bool ended = !begun_ || WaitForSingleObject(done_.get(), whole_milliseconds(timeout)) != WAIT_TIMEOUT;
    if (!ended) CancelIoEx(pipe_, &state_);
    bytes_moved();
    return ended;
  }

  std::size_t bytes_moved() {
    DWORD moved = 0;
    return begun_ && GetOverlappedResult(pipe_, &state_, &moved, TRUE) != 0 ? moved : 0;
  }

 private:
  static DWORD at_most_full(std::size_t size) { return static_cast<DWORD>(std::min<std::size_t>(size, pipe_bytes)); }
  void note(BOOL finished) { begun_ = finished != 0 || GetLastError() == ERROR_IO_PENDING; }

  HANDLE pipe_;
  Handle done_{CreateEventW(nullptr, TRUE, FALSE, nullptr)};
  OVERLAPPED state_{};
  bool begun_ = false;
};

// Anonymous pipes go one way and cannot be asynchronous. This one has room for a single client, which is us.
std::pair<Handle, Handle> connected_pipe() {
  const std::wstring name =
      wide(fmt::format(R"(\\.\pipe\dispatchprobe-{}-{:08x})", process_id(), std::random_device()()));
  Handle ours = owned(
      CreateNamedPipeW(name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                       PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, pipe_bytes, pipe_bytes, 0, private_to_user()));
  if (!ours) return {};
  return {std::move(ours), owned(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                                             FILE_FLAG_OVERLAPPED, nullptr))};
}

[[noreturn]] void refuse_command(const Command& command) {
  const std::string reason = error_text();
  throw BadInput(fmt::format("cannot start {}: {}.", command.program.string(), reason));
}

Handle open_log(const Command& command, const std::filesystem::path& file) {
  if (file.empty()) return nullptr;
  Handle log = owned(CreateFileW(file.c_str(), FILE_APPEND_DATA | FILE_READ_ATTRIBUTES,
                                 FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, private_to_user(), OPEN_ALWAYS,
                                 FILE_ATTRIBUTE_NORMAL, nullptr));
  if (!log) refuse_command(command);
  return log;
}

}  // namespace

Channel Channel::to_parent() {
  const std::intptr_t handle = std::atoll(environment_variable(channel_variable).value_or("").c_str());
  if (handle <= 0 || GetFileType(reinterpret_cast<HANDLE>(handle)) != FILE_TYPE_PIPE) refuse_stranger();
  return Channel(handle);
}

Channel::~Channel() {
  if (handle_ >= 0) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

std::size_t Channel::write_some(const char* data, std::size_t size) const {
  PipeTransfer transfer(handle_);
  transfer.write(data, size);
  return transfer.bytes_moved();
}

std::size_t Channel::read_some(char* data, std::size_t size) const {
  PipeTransfer transfer(handle_);
  transfer.read(data, size);
  return transfer.bytes_moved();
}

// A read of no bytes waits for some to arrive, and leaves them there.
bool Channel::wait_readable(Nanos timeout) const {
  char unused = 0;
  PipeTransfer transfer(handle_);
  transfer.read(&unused, 0);
  return transfer.ends_within(timeout);
}

ChildProcess::ChildProcess(const Command& command) {
  Handle childs_end;
  if (command.with_channel) {
    auto ends = connected_pipe();
    if (!ends.second) refuse_command(command);
    channel_.emplace(reinterpret_cast<std::intptr_t>(ends.first.release()));
    childs_end = std::move(ends.second);
  }
  const Handle output = open_log(command, command.output_file);
  const Handle errors = open_log(command, command.error_file);
  started_ = std::make_shared<StartedProcess>(Launch{.program = command.program,
                                                     .arguments = command.arguments,
                                                     .environment = command.environment,
                                                     .output = output.get(),
                                                     .errors = errors.get(),
                                                     .channel = childs_end.get(),
                                                     .is_helper = true});
  id_ = started_->id;
}

// A file cannot go while it is open, so this waits a moment. Not for long: a process stuck in a driver call can take
// a long time to die.
ChildProcess::~ChildProcess() {
  kill();
  wait_for(100 * millisecond);
}

int ChildProcess::wait() { return *(status_ = started_->status_within(INFINITE)); }

std::optional<int> ChildProcess::wait_for(Nanos timeout) {
  return status_ = started_->status_within(whole_milliseconds(timeout));
}

// Ctrl-C cannot be sent to one process alone.
void ChildProcess::interrupt() const {
  if (!status_) GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, static_cast<DWORD>(id_));
}

void ChildProcess::kill() const {
  constexpr UINT as_if_by_sigkill = 137;
  if (!status_) TerminateProcess(started_->process.get(), as_if_by_sigkill);
}

}  // namespace dispatchprobe::platform
