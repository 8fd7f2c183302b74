#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>

#include "platform/clock.hpp"
#include "platform/thread_snapshot.hpp"

namespace dispatchprobe::platform {
namespace {

#if defined(__x86_64__)

// Only a page at a time can fail to be read, and the stack's end is not known.
void copy_stack(pid_t thread, ThreadSnapshot& snapshot) {
  constexpr std::uint64_t page = 4 * kibibyte;
  constexpr std::uint64_t most_stack = 64 * kibibyte;
  std::vector<iovec> pages;
  for (std::uint64_t at = snapshot.stack_start; at < snapshot.stack_start + most_stack; at += page - at % page) {
    pages.push_back({reinterpret_cast<void*>(at), page - at % page});
  }
  snapshot.stack.resize(most_stack / sizeof(std::uint64_t));
  const iovec copy{snapshot.stack.data(), most_stack};
  const ssize_t copied = process_vm_readv(thread, &copy, 1, pages.data(), pages.size(), 0);
  snapshot.stack.resize(copied > 0 ? static_cast<std::size_t>(copied) / sizeof(std::uint64_t) : 0);
}

// The kernel resumes most waits after a halt, but fails a few, such as epoll_wait. This makes it resume those too,
// unless a signal's handler is about to run.
bool restart_failed_wait(pid_t thread, user_regs_struct& state) {
  constexpr int restart_without_handler = 514;  // the kernel's ERESTARTNOHAND
  if (static_cast<std::int64_t>(state.orig_rax) < 0 || static_cast<std::int64_t>(state.rax) != -EINTR) return false;
  state.rax = static_cast<std::uint64_t>(-restart_without_handler);
  ptrace(PTRACE_SETREGS, thread, nullptr, &state);
  return true;
}

int read_halted(pid_t thread, ThreadSnapshot& snapshot) {
  user_regs_struct state{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &state) != 0) return errno;
  snapshot.wait_restarted = restart_failed_wait(thread, state);
  snapshot.registers = {state.rax, state.rdx, state.rcx, state.rbx, state.rsi, state.rdi,
                        state.rbp, state.rsp, state.r8,  state.r9,  state.r10, state.r11,
                        state.r12, state.r13, state.r14, state.r15, state.rip};
  snapshot.instruction = state.rip;
  snapshot.stack_start = state.rsp;
  copy_stack(thread, snapshot);
  return 0;
}

constexpr bool can_read_registers = true;

#else

int read_halted(pid_t /*thread*/, ThreadSnapshot& /*snapshot*/) { return ENOSYS; }

constexpr bool can_read_registers = false;

#endif

bool is_our_child(pid_t thread) {
  std::ifstream status(fmt::format("/proc/{}/status", thread));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:")) return std::stoi(line.substr(line.find(':') + 1)) == getpid();
  }
  return false;
}

}  // namespace

int take_snapshot(std::int64_t process, std::int64_t thread, ThreadSnapshot& snapshot) {
  if (!can_read_registers) return ENOSYS;
  const auto id = static_cast<pid_t>(thread);
  if (access(fmt::format("/proc/{}/task/{}", process, thread).c_str(), F_OK) != 0) return ESRCH;
  if (ptrace(PTRACE_SEIZE, id, nullptr, nullptr) != 0) return errno;
  ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);

  // Only a look, since it may have ended instead.
  siginfo_t event{};
  waitid(P_PID, static_cast<id_t>(id), &event, WEXITED | WSTOPPED | WNOWAIT | __WALL);
  snapshot.time = steady_time();
  const int error = read_halted(id, snapshot);
  // A signal can halt it before we do, and must then be handed back. Our own halt sets the status's upper byte.
  const auto signal = static_cast<std::uintptr_t>(event.si_status >> 8 == 0 ? event.si_status : 0);
  if (ptrace(PTRACE_DETACH, id, nullptr, signal) == 0) return error;

  // It has ended, and stays with us until it is collected. The program's own status is TracedProgram's to collect.
  if (thread != process || !is_our_child(id)) waitpid(id, nullptr, __WALL);
  return ESRCH;
}

bool still_waits(std::int64_t process, std::int64_t thread, const ThreadSnapshot& snapshot) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/task/{}/syscall", process, thread)), line);
  return line.ends_with(fmt::format(" {:#x} {:#x}", snapshot.stack_start, snapshot.instruction));
}

}  // namespace dispatchprobe::platform
