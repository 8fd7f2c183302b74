#include "jobs/capture.hpp"

#include <fmt/core.h>

#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "gpu/nvml.hpp"
#include "jobs/analyze.hpp"
#include "platform/clock.hpp"
#include "platform/stop_request.hpp"
#include "platform/terminal.hpp"
#include "record/cupti_unavailable.hpp"
#include "tracing/observers.hpp"
#include "tracing/outcome.hpp"
#include "tracing/recordings.hpp"
#include "tracing/standby_link.hpp"

namespace dispatchprobe::jobs {
namespace {

// To load CUPTI, or to wait for the work under way. A process that takes longer is stopped, or stuck in the driver.
constexpr Nanos patience_with_process = 15 * second;

std::vector<std::string> command_of(std::int64_t process) {
  std::vector<std::string> words;
  std::istringstream line(platform::command_line_of_process(process));
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  if (words.empty()) words.push_back(fmt::format("process {}", process));
  return words;
}

// A process that is about to exec finishes its part too, but goes on with it if that fails.
bool is_over(const std::optional<tracing::TracedProcess>& process, Nanos silence) {
  if (!process) return platform::stop_requested() && silence > second;
  return process->finished && (process->came_to_set_end || platform::stop_requested() || silence > second);
}

// Returns warnings.
std::vector<std::string> follow(const CaptureRequest& request, std::int64_t id, tracing::StandbyLink& link,
                                tracing::CounterMonitor* counters) {
  tracing::Observers observers(request.capture.stacks, counters);
  std::vector<tracing::TracedProcess> visible;
  Nanos last_news = platform::steady_time();
  Nanos give_up = last_news + patience_with_process;
  bool began = false;
  for (bool running = true; running && platform::steady_time() < give_up;) {
    running = link.is_running();
    const bool has_news = link.update();
    const auto& process = link.process();
    if (has_news) last_news = platform::steady_time();
    if (platform::stop_requested()) link.end_early();
    if (is_over(process, platform::steady_time() - last_news)) break;
    if (process && process->clock_offset && !std::exchange(began, true))
      give_up = platform::steady_time() + *request.capture.duration + patience_with_process;
    if (has_news && process->id == id) visible = {*process};
    observers.look(visible, has_news);
  }
  std::vector<std::string> warnings = observers.finish(visible);
  if (link.process() && link.process()->id != id) {
    warnings.emplace_back(
        "The process has another pid in its container, so its sleeps, the system's load and any samples or counters "
        "are missing. Run capture inside the container to have them.");
  }
  return warnings;
}

void refuse_without_records(std::int64_t id, const tracing::StandbyLink& link) {
  if (link.process() && link.process()->clock_offset) return;
  platform::obey_stop_request();
  if (!link.troubles().empty())
    throw RunFailed(fmt::format("process {} cannot be recorded. {}", id, printable(link.troubles().front())));
  if (!link.is_running()) throw RunFailed(fmt::format("process {} ended before the capture began.", id));
  throw RunFailed(fmt::format("process {} did not answer within {}. It may be stopped, or stuck in the driver.", id,
                              format_duration(patience_with_process)));
}

std::vector<std::string> explain_capture(const tracing::StandbyLink& link) {
  const tracing::TracedProcess& process = link.process().value();
  std::vector<std::string> warnings = link.troubles();
  if (!process.came_to_set_end && !platform::stop_requested())
    warnings.emplace_back("The process ended, or stopped answering, before the capture's time was up.");
  if (process.finished && !process.submitted)
    warnings.emplace_back(
        "The process made no launch or copy during the capture. Give it work, or a longer --duration.");
  return warnings;
}

}  // namespace

void capture_process(const CaptureRequest& request) {
  const std::int64_t id = tracing::find_in_standby(request.process);
  std::optional<tracing::RankedPath> destination;
  if (!request.recording.empty()) destination.emplace(request.recording.string());
  if (destination) const platform::PendingFile trial(destination->of(0));
  PageFile page(request.output.html, {request.recording});
  const std::vector<std::string> command = command_of(id);

  const platform::TemporaryFolder scratch;
  std::optional<tracing::StandbyLink> link(std::in_place, id);
  std::optional<tracing::CounterMonitor> counters;
  if (request.counter_interval) counters.emplace(*request.counter_interval);
  const record::InjectionSettings settings{.capture = request.capture,
                                           .program_start = platform::steady_time(),
                                           .has_old_gpu = gpu::has_gpu_older_than(record::oldest_gpu_of_cupti_13),
                                           .parts_folder = scratch.path(),
                                           .control_folder = scratch.path()};
  if (platform::is_terminal(stderr))
    fmt::print(stderr, "Recording process {} for {}.\n", id, format_duration(*request.capture.duration));
  link->request(settings);
  const std::vector<std::string> observed = follow(request, id, *link, counters ? &*counters : nullptr);
  refuse_without_records(id, *link);

  const std::vector processes{link->process().value()};
  store::ClosingFacts facts = tracing::facts_of(command, processes);
  facts.warnings = explain_capture(*link);
  facts.warnings.insert(facts.warnings.end(), observed.begin(), observed.end());
  link.reset();
  const tracing::SavedRecordings saved = tracing::save_recordings(processes, facts, settings, destination);
  if (saved.files.empty()) throw RunFailed("there is no report. " + joined(saved.failures, " "));
  Report report = analyze_files(saved.files, {.picture = page.wanted()});
  for (const std::string& failure : saved.failures) report.warnings.push_back(printable(failure));
  print_report(report, request.output);
  page.write(report);
}

}  // namespace dispatchprobe::jobs
