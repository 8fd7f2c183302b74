#include "tracing/outcome.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "gpu/setup.hpp"
#include "platform/system.hpp"
#include "platform/traced_program.hpp"

namespace dispatchprobe::tracing {
namespace {

// Where the value starts in "NAME=value", as env, sh -c or srun --export take it. Only capitals count as a variable's
// name, since programs take options such as lr=0.1.
std::size_t find_variable_value(std::string_view word) {
  for (std::size_t equals = word.find('='); equals != std::string_view::npos; equals = word.find('=', equals + 1)) {
    const std::string_view before = word.substr(0, equals);
    const std::string_view name = before.substr(before.find_last_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") + 1);
    const bool has_letter = name.find_first_not_of("_0123456789") != std::string_view::npos;
    if (has_letter && !name.starts_with("CUDA_")) return equals + 1;
  }
  return std::string_view::npos;
}

std::string why_no_capture_began(const record::CaptureOptions& capture) {
  const std::string after =
      capture.delay > 0 ? fmt::format(" after the delay of {}", format_duration(capture.delay)) : "";
  switch (capture.trigger) {
    case record::Trigger::profiler_api: return fmt::format("the program did not call cudaProfilerStart{}", after);
    case record::Trigger::range: return fmt::format("the program opened no NVTX range '{}'{}", capture.range, after);
    default: return fmt::format("the program ended within the delay of {}", format_duration(capture.delay));
  }
}

std::string why_no_process_reported(const std::filesystem::path& control_folder) {
  if (std::error_code unknown; std::filesystem::space(control_folder, unknown).available == 0) {
    return fmt::format("Nothing was recorded, because {} is full. Make room, or set TMPDIR to another folder.",
                       control_folder.parent_path().string());
  }
  return "The program never used CUDA: no process of it started the driver. It may have failed first or found no GPU. "
         "Work is also out of sight in a container, a server or another host, or after sudo or env -i has cleared the "
         "environment: start trace in there.";
}

std::optional<std::string> why_no_work_was_seen(const Roster& roster, const record::InjectionSettings& settings) {
  const auto& processes = roster.processes();
  if (roster.has_nested_trace()) {
    return "The program ran 'dispatchprobe trace' itself. A process has one tracer, so the work under that one is in "
           "its report, and not in this. Leave one of the two out.";
  }
  if (processes.empty()) return why_no_process_reported(settings.control_folder);
  if (!roster.troubles().empty()) return std::nullopt;
  if (std::ranges::none_of(processes, [](const TracedProcess& process) { return process.clock_offset.has_value(); }))
    return fmt::format("The capture never began: {}.", why_no_capture_began(settings.capture));
  // One that was killed may not have told us of its work.
  if (std::ranges::all_of(processes,
                          [](const TracedProcess& process) { return process.finished && !process.submitted; }))
    return "The program started CUDA, but no launch or copy was seen during the capture.";
  return std::nullopt;
}

bool was_cut_off(const TracedProcess& process) {
  return process.clock_offset && !process.came_to_set_end && platform::is_running(process.id);
}

}  // namespace

std::string title_of_command(const std::vector<std::string>& command) {
  constexpr std::size_t longest_title = 100;
  std::string title = std::filesystem::path(command.front()).filename().string();
  for (std::size_t index = 1; index < command.size(); ++index) {
    const std::size_t value = find_variable_value(command[index]);
    const std::string word = value == std::string::npos ? command[index] : command[index].substr(0, value) + "…";
    if (title.size() + word.size() >= longest_title) return printable(title) + " …";
    title += ' ' + word;
  }
  return printable(title);
}

std::string pasteable_command(const std::vector<std::string>& command) {
  if (title_of_command(command).find("…") != std::string::npos) return "";
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + shell_word(word);
  return printable(line) == line ? line : "";
}

store::ClosingFacts facts_of(const std::vector<std::string>& command, const std::vector<TracedProcess>& processes) {
  store::ClosingFacts facts;
  facts.provenance.title = title_of_command(command);
  facts.provenance.command = pasteable_command(command);
  facts.machine = platform::describe_host();
  facts.machine.settings.reset();  // the program may have changed them, and each process has stored its own
  for (const TracedProcess& process : processes) {
    if (!process.gpu_uuids.empty()) gpu::add_driver_model(facts.machine, process.gpu_uuids.begin()->second);
  }
  return facts;
}

std::vector<std::string> explain_outcome(const Roster& roster, const record::InjectionSettings& settings,
                                         std::optional<int> status) {
  std::vector<std::string> warnings = roster.troubles();
  if (const auto reason = why_no_work_was_seen(roster, settings)) warnings.push_back(*reason);
  if (!status) return warnings;
  if (const auto left = std::ranges::find_if(roster.processes(), was_cut_off); left != roster.processes().end()) {
    warnings.push_back(
        fmt::format("The capture ended with the program, while its process {} ({}) ran on. To see the rest, keep that "
                    "one in the foreground, or wait for it.",
                    left->id, left->name));
  }
  if (*status != 0) warnings.push_back(fmt::format("The program ended with status {}.", *status));
  return warnings;
}

}  // namespace dispatchprobe::tracing
