#include <stdio_ext.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/text.hpp"
#include "platform/system.hpp"
#include "platform/terminal.hpp"

namespace dispatchprobe::platform {

void prepare_standard_streams() {}

// The signal is ignored only meanwhile, since programs that are started later would inherit that.
bool write_to_willing_reader(std::FILE* stream, std::string_view text) {
  const auto usual = std::signal(SIGPIPE, SIG_IGN);
  const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
  if (!written && errno == EPIPE) {
    __fpurge(stream);
    std::clearerr(stream);
  }
  std::signal(SIGPIPE, usual);
  return written;
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

bool wants_colour(std::FILE* stream) {
  return is_terminal(stream) && environment_variable("NO_COLOR").value_or("").empty() &&
         environment_variable("TERM") != "dumb";
}

// By its name, not by setlocale: a container often lacks the locale that its user's terminal asks for.
bool shows_utf8() {
  for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale = lower_case(environment_variable(variable).value_or(""));
    if (!locale.empty()) return locale.find("utf-8") != std::string::npos || locale.find("utf8") != std::string::npos;
  }
  return false;
}

int terminal_width(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

}  // namespace dispatchprobe::platform
