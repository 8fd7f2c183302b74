#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <sstream>

#include "base/error.hpp"
#include "platform/child_process.hpp"
#include "platform/clock.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::platform {
namespace {

constexpr int channel_descriptor = 3;
constexpr int could_not_start = 127;

std::size_t uninterrupted(const auto& transfer) {
  ssize_t moved = 0;
  do {
    moved = transfer();
  } while (moved < 0 && errno == EINTR);
  return moved < 0 ? 0 : static_cast<std::size_t>(moved);
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!changes.contains(std::string(text.substr(0, text.find('='))))) entries.emplace_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void redirect(const std::filesystem::path& file, int descriptor) {
  if (file.empty()) return;
  const int opened = open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (opened < 0 || dup2(opened, descriptor) < 0) _exit(could_not_start);
}

// Runs between fork and exec, so it may not allocate.
[[noreturn]] void become(const Command& command, pid_t parent, int channel, char** arguments, char** environment) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(could_not_start);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  redirect(command.output_file, STDOUT_FILENO);
  redirect(command.error_file, STDERR_FILENO);
  if (channel >= 0) {
    // Ctrl-C goes to the whole foreground group. The parent alone should answer it, and its end ends this child.
    std::signal(SIGINT, SIG_IGN);
    dup2(channel, channel_descriptor);
    fcntl(channel_descriptor, F_SETFD, 0);
  }
  execve(arguments[0], arguments, environment);
  _exit(could_not_start);
}

}  // namespace

Channel Channel::to_parent() {
  struct stat status{};
  if (fstat(channel_descriptor, &status) != 0 || !S_ISSOCK(status.st_mode)) refuse_stranger();
  return Channel(channel_descriptor);
}

Channel::~Channel() {
  if (handle_ >= 0) close(static_cast<int>(handle_));
}

std::size_t Channel::write_some(const char* data, std::size_t size) const {
  return uninterrupted([&] { return ::send(static_cast<int>(handle_), data, size, MSG_NOSIGNAL); });
}

std::size_t Channel::read_some(char* data, std::size_t size) const {
  return uninterrupted([&] { return recv(static_cast<int>(handle_), data, size, 0); });
}

bool Channel::wait_readable(Nanos timeout) const {
  pollfd watched{.fd = static_cast<int>(handle_), .events = POLLIN};
  const timespec limit{.tv_sec = timeout / second, .tv_nsec = timeout % second};
  int ready = 0;
  do {
    ready = ppoll(&watched, 1, &limit, nullptr);
  } while (ready < 0 && errno == EINTR);
  return ready != 0;
}

ChildProcess::ChildProcess(const Command& command) {
  const auto refuse = [&](std::string_view reason) {
    return BadInput(fmt::format("cannot start {}: {}.", command.program.string(), reason));
  };
  const auto program = command.program.has_parent_path() ? command.program : find_on_path(command.program.string());
  if (!program) throw refuse("it is not on PATH");
  if (access(program->c_str(), X_OK) != 0) throw refuse(std::strerror(errno));

  std::vector<std::string> arguments{program->string()};
  arguments.insert(arguments.end(), command.arguments.begin(), command.arguments.end());
  std::vector<std::string> environment = environment_with(command.environment);
  std::vector<char*> argument_pointers = null_terminated(arguments);
  std::vector<char*> environment_pointers = null_terminated(environment);

  std::array<int, 2> ends{-1, -1};
  if (command.with_channel) {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw refuse(std::strerror(errno));
    channel_.emplace(ends[0]);
  }
  const Channel childs_end(ends[1]);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) throw refuse(std::strerror(errno));
  if (id_ == 0) become(command, parent, ends[1], argument_pointers.data(), environment_pointers.data());
}

// It does not wait: a process stuck in a driver call can take a long time to die.
ChildProcess::~ChildProcess() {
  if (status_) return;
  kill();
  waitpid(static_cast<pid_t>(id_), nullptr, WNOHANG);
}

int ChildProcess::wait() {
  if (status_) return *status_;
  int status = 0;
  while (waitpid(static_cast<pid_t>(id_), &status, 0) < 0 && errno == EINTR) {
  }
  return status_.emplace(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

std::optional<int> ChildProcess::wait_for(Nanos timeout) {
  for (const Nanos deadline = steady_time() + timeout; !status_; usleep(1000)) {
    siginfo_t ended{};
    if (waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0)
      return wait();
    if (steady_time() >= deadline) break;
  }
  return status_;
}

void ChildProcess::interrupt() const {
  if (!status_) ::kill(static_cast<pid_t>(id_), SIGINT);
}

void ChildProcess::kill() const {
  if (!status_) ::kill(static_cast<pid_t>(id_), SIGKILL);
}

std::optional<std::filesystem::path> find_on_path(std::string_view program) {
  std::istringstream folders(environment_variable("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path candidate = std::filesystem::path(folder.empty() ? "." : folder) / program;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

}  // namespace dispatchprobe::platform
