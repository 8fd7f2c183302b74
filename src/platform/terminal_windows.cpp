#include <fcntl.h>
#include <io.h>

#include <atomic>
#include <cstdlib>

#include "platform/system.hpp"
#include "platform/terminal.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {
namespace {

// What we changed, or 0 and null.
std::atomic<UINT> former_code_page = 0;
std::atomic<HANDLE> console_without_colour = nullptr;

HANDLE handle_of(std::FILE* stream) { return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream))); }

std::optional<DWORD> console_mode(HANDLE handle) {
  DWORD mode = 0;
  return GetConsoleMode(handle, &mode) != 0 ? std::optional(mode) : std::nullopt;
}

void make_console_utf8() {
  const UINT page = GetConsoleOutputCP();
  if (page != CP_UTF8 && SetConsoleOutputCP(CP_UTF8) != 0) former_code_page = page;
}

bool switch_colour_on(HANDLE console) {
  const DWORD mode = console_mode(console).value_or(0);
  if ((mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0) return true;
  if (SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) == 0) return false;
  console_without_colour = console;
  return true;
}

}  // namespace

void give_console_back() {
  if (const UINT page = former_code_page.exchange(0)) SetConsoleOutputCP(page);
  if (const HANDLE console = console_without_colour.exchange(nullptr))
    SetConsoleMode(console, console_mode(console).value_or(0) & ~DWORD{ENABLE_VIRTUAL_TERMINAL_PROCESSING});
}

// The manifest has made the arguments UTF-8. PowerShell reads even a pipe in the console's code page.
void prepare_standard_streams() {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  make_console_utf8();
  std::atexit([] {
    std::fflush(nullptr);
    give_console_back();
  });
}

bool write_to_willing_reader(std::FILE* stream, std::string_view text) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
  if (!written && GetFileType(handle_of(stream)) == FILE_TYPE_PIPE) std::clearerr(stream);
  return written;
}

// Not _isatty, which also says yes to NUL.
bool is_terminal(std::FILE* stream) { return console_mode(handle_of(stream)).has_value(); }

// A report asks this first, and `trace` has lent the console to its program until then.
bool wants_colour(std::FILE* stream) {
  if (!is_terminal(stream)) return false;
  make_console_utf8();
  return environment_variable("NO_COLOR").value_or("").empty() && environment_variable("TERM") != "dumb" &&
         switch_colour_on(handle_of(stream));
}

bool shows_utf8() { return true; }

int terminal_width(std::FILE* stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (GetConsoleScreenBufferInfo(handle_of(stream), &screen) == 0) return 0;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

}  // namespace dispatchprobe::platform
