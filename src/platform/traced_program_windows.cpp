#include "platform/started_process.hpp"
#include "platform/traced_program.hpp"

namespace dispatchprobe::platform {
namespace {

// The console tells every process on it, so the program has had the event already.
BOOL WINAPI leave_keys_to_program(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

}  // namespace

struct TracedProgram::State : StartedProcess {
  using StartedProcess::StartedProcess;
};

TracedProgram::TracedProgram(const std::vector<std::string>& command,
                             const std::map<std::string, std::string>& environment) {
  give_console_back();
  state_ = std::make_unique<State>(
      Launch{.program = command.front(), .arguments = std::span(command).subspan(1), .environment = environment});
  SetConsoleCtrlHandler(leave_keys_to_program, TRUE);
}

TracedProgram::~TracedProgram() { SetConsoleCtrlHandler(leave_keys_to_program, FALSE); }

std::int64_t TracedProgram::id() const { return state_->id; }

std::optional<int> TracedProgram::status() { return state_->status_within(0); }

int TracedProgram::wait() { return *state_->status_within(INFINITE); }

bool is_running(std::int64_t process) {
  const Handle handle(OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(process)));
  return handle && WaitForSingleObject(handle.get(), 0) == WAIT_TIMEOUT;
}

const char* injected_library_name() { return "dispatchprobe_inject.dll"; }

}  // namespace dispatchprobe::platform
