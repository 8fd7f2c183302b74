#include <cstdio>
#include <exception>
#include <new>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "platform/terminal.hpp"

namespace {

using dispatchprobe::ExitCode;

// Messages quote what users and their files supplied, so each line is made safe for a terminal.
int fail(ExitCode code, const char* message) {
  std::istringstream lines(message);
  std::fputs("dispatchprobe: ", stderr);
  for (std::string line; std::getline(lines, line);)
    std::fprintf(stderr, "%s\n", dispatchprobe::printable(line).c_str());
  return static_cast<int>(code);
}

}  // namespace

int main(int argc, char** argv) {
  dispatchprobe::platform::prepare_standard_streams();
  try {
    const int status = dispatchprobe::cli::run_command_line(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    return fail(ExitCode::bad_input, "cannot write to standard output. Check that its disk has room.");
  } catch (const dispatchprobe::Failure& failure) {
    return fail(failure.code(), failure.what());
  } catch (const std::bad_alloc&) {
    return fail(ExitCode::run_failed, "out of memory. Try a smaller workload or a shorter recording.");
  } catch (const std::exception& error) {
    return fail(ExitCode::run_failed, error.what());
  }
}
