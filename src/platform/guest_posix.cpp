#include <alloca.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "platform/guest.hpp"
#include "platform/imports.hpp"

namespace dispatchprobe::platform {
namespace {

EndHandlers end_handlers;

using Words = char* const*;
struct Originals {
  void (*exit_now)(int);
  int (*execv)(const char*, Words);
  int (*execvp)(const char*, Words);
  int (*execve)(const char*, Words, Words);
  int (*execvpe)(const char*, Words, Words);
  int (*fexecve)(int, Words, Words);
  int (*execveat)(int, const char*, Words, Words, int);
} originals;

void exit_now_after_handler(int status) {
  end_handlers.exiting();
  originals.exit_now(status);
}

// Python and shells search PATH by trying to exec each candidate.
bool is_sure_to_fail(const char* file) {
  return file != nullptr && std::strchr(file, '/') != nullptr && access(file, F_OK) != 0;
}
bool is_sure_to_fail(int /*descriptor*/) { return false; }

template <auto original, typename File, typename... Arguments>
int exec_after_handler(File file, Arguments... arguments) {
  if (is_sure_to_fail(file)) return (originals.*original)(file, arguments...);
  end_handlers.replacing();
  const int result = (originals.*original)(file, arguments...);
  const int error = errno;
  end_handlers.not_replaced();
  errno = error;
  return result;
}

// execl, execlp and execle. A signal handler may be the caller, so the list is made on the stack.
template <auto original>
int exec_listed(const char* file, const char* first, ...) {
  std::va_list rest;
  std::size_t count = 1;
  va_start(rest, first);
  for (const char* word = first; word != nullptr; word = va_arg(rest, const char*)) ++count;
  va_end(rest);

  auto** words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  va_start(rest, first);
  for (std::size_t at = 1; at < count; ++at) words[at] = va_arg(rest, char*);
  if constexpr (std::is_same_v<decltype(original), decltype(&Originals::execve)>) {
    const Words environment = va_arg(rest, Words);
    va_end(rest);
    return exec_after_handler<original>(file, Words{words}, environment);
  } else {
    va_end(rest);
    return exec_after_handler<original>(file, Words{words});
  }
}

}  // namespace

void before_program_ends(const EndHandlers& handlers) {
  end_handlers = handlers;
  std::atexit(handlers.exiting);
  std::at_quick_exit(handlers.exiting);
  const auto row = [](const char* name, auto* replacement, auto& original) {
    return Redirection{name, reinterpret_cast<void*>(replacement), reinterpret_cast<void**>(&original)};
  };
  void* unused = nullptr;
  using Text = const char*;
  redirect_imports(std::array{
      row("_Exit", exit_now_after_handler, unused),
      row("_exit", exit_now_after_handler, originals.exit_now),
      row("execv", exec_after_handler<&Originals::execv, Text, Words>, originals.execv),
      row("execvp", exec_after_handler<&Originals::execvp, Text, Words>, originals.execvp),
      row("execve", exec_after_handler<&Originals::execve, Text, Words, Words>, originals.execve),
      row("execvpe", exec_after_handler<&Originals::execvpe, Text, Words, Words>, originals.execvpe),
      row("fexecve", exec_after_handler<&Originals::fexecve, int, Words, Words>, originals.fexecve),
      row("execveat", exec_after_handler<&Originals::execveat, int, Text, Words, Words, int>, originals.execveat),
      row("execl", exec_listed<&Originals::execv>, unused),
      row("execlp", exec_listed<&Originals::execvp>, unused),
      row("execle", exec_listed<&Originals::execve>, unused),
  });
}

bool is_mapped(const void* address) {
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  return msync(reinterpret_cast<void*>(at - at % page_size), 1, MS_ASYNC) == 0;
}

}  // namespace dispatchprobe::platform
