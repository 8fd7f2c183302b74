#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/child_process.hpp"
#include "platform/started_process.hpp"

namespace dispatchprobe::platform {
namespace {

struct IgnoringCase {
  bool operator()(const std::wstring& left, const std::wstring& right) const {
    return CompareStringOrdinal(left.c_str(), -1, right.c_str(), -1, TRUE) == CSTR_LESS_THAN;
  }
};

std::wstring environment_block(const std::map<std::string, std::string>& changes) {
  std::map<std::wstring, std::wstring, IgnoringCase> variables;
  wchar_t* const ours = GetEnvironmentStringsW();
  for (std::wstring_view entry = ours; !entry.empty(); entry = entry.data() + entry.size() + 1) {
    const std::size_t equals = entry.find(L'=', 1);  // a drive's current folder is kept under a name like "=C:"
    if (equals != std::wstring_view::npos) variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  FreeEnvironmentStringsW(ours);
  for (const auto& [name, value] : changes) variables[wide(name)] = wide(value);
  std::wstring block;
  for (const auto& [name, value] : variables) block += name + L'=' + value + L'\0';
  return block + L'\0';
}

// Backslashes count double before a quote, and only there.
std::string quoted_word(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"*?") == std::string::npos) return word;
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

// The text that a C runtime splits into these words again.
std::string command_line(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + quoted_word(word);
  return line;
}

// The program that a path names, with or without its extension. By attributes alone: the Store's python.exe is a kind
// of link that cannot be opened.
std::optional<std::filesystem::path> program_at(const std::filesystem::path& path) {
  for (const wchar_t* extension : {L".exe", L".com", L"", L".bat", L".cmd"}) {
    const std::filesystem::path candidate = path.native() + extension;
    const DWORD attributes = GetFileAttributesW(candidate.c_str());
    if (candidate.has_extension() && attributes != INVALID_FILE_ATTRIBUTES &&
        (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0)
      return candidate;
  }
  return std::nullopt;
}

// Windows would hand it to cmd.exe, which reads & and % in any argument as its own.
bool is_batch_file(const std::filesystem::path& program) {
  const std::string extension = lower_case(std::filesystem::absolute(program).extension().string());
  return extension == ".bat" || extension == ".cmd";
}

std::filesystem::path find_program(const std::filesystem::path& name) {
  auto found = name.has_parent_path() ? std::nullopt : find_on_path(name.string());
  if (!found) found = program_at(name);
  if (!found) {
    throw BadInput(fmt::format("cannot start {}: {}.", name.string(),
                               name.has_parent_path() ? "there is no such program" : "it is not on PATH"));
  }
  if (is_batch_file(*found))
    throw BadInput(fmt::format("cannot start {0}: it is a batch file. Give it as: cmd /c {0}", name.string()));
  return found->make_preferred();
}

// Inheritable copies of handles, so that ours need not be.
class Inheritance {
 public:
  HANDLE pass_on(HANDLE handle) {
    HANDLE copy = nullptr;
    const HANDLE self = GetCurrentProcess();
    if (handle == INVALID_HANDLE_VALUE ||
        DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS) == 0)
      return nullptr;
    copies_.emplace_back(copy);
    return listed_.emplace_back(copy);
  }

  // Keeps every other handle from the child. Null if there is none to pass on.
  LPPROC_THREAD_ATTRIBUTE_LIST these_alone() {
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    storage_.resize(size);
    auto* const list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage_.data());
    const bool made = !listed_.empty() && InitializeProcThreadAttributeList(list, 1, 0, &size) != 0 &&
                      UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, listed_.data(),
                                                listed_.size() * sizeof(HANDLE), nullptr, nullptr) != 0;
    return made ? list : nullptr;
  }

 private:
  std::vector<Handle> copies_;
  std::vector<HANDLE> listed_;
  std::vector<std::byte> storage_;
};

Handle job_that_kills(bool is_helper) {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK |
                                            JOB_OBJECT_LIMIT_BREAKAWAY_OK |
                                            (is_helper ? JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION : 0);
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

HANDLE job_of_helpers() {
  static const HANDLE job = job_that_kills(true).release();
  return job;
}

}  // namespace

void kill_helpers() { TerminateJobObject(job_of_helpers(), CONTROL_C_EXIT); }

std::optional<std::filesystem::path> find_on_path(std::string_view program) {
  for (const auto& folder : folders_on_path()) {
    if (auto found = program_at(folder / wide(program))) return found;
  }
  return std::nullopt;
}

StartedProcess::StartedProcess(const Launch& launch) : job(launch.is_helper ? nullptr : job_that_kills(false)) {
  const std::filesystem::path program = find_program(launch.program);
  std::vector<std::string> words{program.string()};
  words.insert(words.end(), launch.arguments.begin(), launch.arguments.end());

  Inheritance inheritance;
  STARTUPINFOEXW start{};
  start.StartupInfo.cb = sizeof start;
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  start.StartupInfo.hStdInput = inheritance.pass_on(GetStdHandle(STD_INPUT_HANDLE));
  start.StartupInfo.hStdOutput = inheritance.pass_on(launch.output ? launch.output : GetStdHandle(STD_OUTPUT_HANDLE));
  start.StartupInfo.hStdError = inheritance.pass_on(launch.errors ? launch.errors : GetStdHandle(STD_ERROR_HANDLE));
  auto environment = launch.environment;
  environment[channel_variable] =
      launch.channel ? std::to_string(reinterpret_cast<std::intptr_t>(inheritance.pass_on(launch.channel))) : "";
  if (!launch.is_helper) environment.erase(channel_variable);
  if (launch.is_helper) start.lpAttributeList = inheritance.these_alone();

  const DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
                      (launch.is_helper ? CREATE_NEW_PROCESS_GROUP : 0);
  std::wstring line = wide(command_line(words));
  std::wstring block = environment_block(environment);
  PROCESS_INFORMATION made{};
  if (CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags, block.data(), nullptr,
                     &start.StartupInfo, &made) == 0) {
    const std::string reason = error_text();
    throw BadInput(fmt::format("cannot start {}: {}.", launch.program.string(), reason));
  }
  process.reset(made.hProcess);
  id = made.dwProcessId;
  AssignProcessToJobObject(job ? job.get() : job_of_helpers(), made.hProcess);
  ResumeThread(Handle(made.hThread).get());
}

std::optional<int> StartedProcess::status_within(DWORD milliseconds) const {
  DWORD status = 0;
  if (WaitForSingleObject(process.get(), milliseconds) == WAIT_TIMEOUT) return std::nullopt;
  GetExitCodeProcess(process.get(), &status);
  return static_cast<int>(status);
}

}  // namespace dispatchprobe::platform
