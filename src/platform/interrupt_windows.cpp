#include <cstdio>

#include "platform/doomed_paths.hpp"
#include "platform/interrupt.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {
namespace {

// Windows runs this on a new thread.
BOOL WINAPI end_on_interrupt(DWORD /*event*/) {
  give_console_back();
  doomed_paths().mutex.lock();
  if (!doomed_paths().remove()) {
    _fcloseall();  // a file that a stream has open cannot be removed
    doomed_paths().remove();
  }
  // This status lets a calling script stop too.
  return TerminateProcess(GetCurrentProcess(), CONTROL_C_EXIT);
}

}  // namespace

void handle_interrupts() { SetConsoleCtrlHandler(end_on_interrupt, TRUE); }

}  // namespace dispatchprobe::platform
