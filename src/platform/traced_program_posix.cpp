#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "base/error.hpp"
#include "platform/system.hpp"
#include "platform/traced_program.hpp"

namespace dispatchprobe::platform {
namespace {

sigset_t relayed_signals() {
  sigset_t signals;
  sigfillset(&signals);
  // With SIGPIPE and SIGXFSZ among them, a write of ours that fails cannot end us, and the program with us.
  // Left out are those of our own faults, of our children and of job control.
  for (const int number :
       {SIGCHLD, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) {
    sigdelset(&signals, number);
  }
  return signals;
}

// A terminal signals its whole foreground group, so the program has had Ctrl-C already. A hang-up goes to the
// session's leader alone.
bool program_missed(const siginfo_t& signal, pid_t program) {
  if (signal.si_code == SI_KERNEL) return signal.si_signo == SIGHUP && getsid(0) == getpid();
  return signal.si_pid != program;
}

}  // namespace

struct TracedProgram::State {
  pid_t id = 0;
  std::optional<int> status;
  std::atomic<bool> ended = false;
  std::atomic<bool> relaying = true;
  sigset_t mask_before{};
  sighandler_t child_handler_before = SIG_DFL;
  std::thread relay;

  // Runs in the forked child, which may allocate because the parent has one thread.
  [[noreturn]] void become(const std::vector<std::string>& command,
                           const std::map<std::string, std::string>& environment, int error_pipe) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const auto& [name, value] : environment) set_environment_variable(name, value);
    std::vector<char*> arguments(command.size() + 1);
    for (std::size_t index = 0; index < command.size(); ++index) {
      arguments[index] = const_cast<char*>(command[index].c_str());
    }
    std::signal(SIGCHLD, child_handler_before);
    sigprocmask(SIG_SETMASK, &mask_before, nullptr);
    execvp(arguments[0], arguments.data());
    const int error = errno;
    _exit(write(error_pipe, &error, sizeof error) < 0 ? 126 : 127);
  }

  void relay_signals() const {
    const sigset_t signals = relayed_signals();
    while (relaying) {
      siginfo_t signal{};
      if (sigwaitinfo(&signals, &signal) > 0 && relaying && !ended && program_missed(signal, id)) {
        kill(id, signal.si_signo);
      }
    }
  }

  void collect(int options) {
    int raw = 0;
    if (status || waitpid(id, &raw, options) != id) return;
    ended = true;
    status = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
  }

  void release_signals() const {
    const sigset_t signals = relayed_signals();
    const timespec at_once{};
    while (sigtimedwait(&signals, nullptr, &at_once) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &mask_before, nullptr);
  }
};

TracedProgram::TracedProgram(const std::vector<std::string>& command,
                             const std::map<std::string, std::string>& environment)
    : state_(std::make_unique<State>()) {
  const auto refusal = [&](int error) {
    return BadInput(fmt::format("cannot start {}: {}. Put the program and its arguments after '--'.", command.front(),
                                std::strerror(error)));
  };
  std::array<int, 2> error_pipe{};
  if (pipe2(error_pipe.data(), O_CLOEXEC) != 0) throw refusal(errno);
  const sigset_t signals = relayed_signals();
  pthread_sigmask(SIG_BLOCK, &signals, &state_->mask_before);
  state_->child_handler_before = std::signal(SIGCHLD, SIG_DFL);  // while it is ignored, no status can be had

  state_->id = fork();
  if (state_->id == 0) state_->become(command, environment, error_pipe[1]);
  int error = state_->id < 0 ? errno : 0;
  close(error_pipe[1]);
  if (error == 0 && read(error_pipe[0], &error, sizeof error) > 0) wait();
  close(error_pipe[0]);
  if (error != 0) {
    state_->release_signals();
    throw refusal(error);
  }
  state_->relay = std::thread(&State::relay_signals, state_.get());
}

TracedProgram::~TracedProgram() {
  state_->relaying = false;
  pthread_kill(state_->relay.native_handle(), SIGALRM);
  state_->relay.join();
  state_->release_signals();
}

std::int64_t TracedProgram::id() const { return state_->id; }

std::optional<int> TracedProgram::status() {
  state_->collect(WNOHANG);
  return state_->status;
}

int TracedProgram::wait() {
  while (!state_->status) state_->collect(0);
  return *state_->status;
}

bool is_running(std::int64_t process) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), line);
  // "412 (a name) Z ..." is one that has ended and not been collected.
  const std::size_t name_end = line.rfind(')');
  return name_end != std::string::npos && line.compare(name_end, 3, ") Z") != 0;
}

const char* injected_library_name() { return "libdispatchprobe_inject.so"; }

}  // namespace dispatchprobe::platform
