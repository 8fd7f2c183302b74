#include <cstdio>

#include "platform/doomed_paths.hpp"
#include "platform/interrupt.hpp"
#include "platform/started_process.hpp"

namespace dispatchprobe::platform {
namespace {

// Windows runs this on a new thread.
BOOL WINAPI end_on_interrupt(DWORD /*event*/) {
  give_console_back();
  doomed_paths().mutex.lock();
  // An open file cannot be removed, and a killed helper takes a moment to let go of its own.
  kill_helpers();
  for (int tries = 0; tries < 50 && !doomed_paths().remove(); ++tries) {
    if (tries == 0) _fcloseall();
    ::Sleep(10);
  }
  // This status lets a calling script stop too.
  return TerminateProcess(GetCurrentProcess(), CONTROL_C_EXIT);
}

}  // namespace

void handle_interrupts() { SetConsoleCtrlHandler(end_on_interrupt, TRUE); }

}  // namespace dispatchprobe::platform
