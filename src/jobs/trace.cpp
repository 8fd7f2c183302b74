#include "jobs/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "analysis/analyze.hpp"
#include "base/error.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "gpu/nvml.hpp"
#include "jobs/analyze.hpp"
#include "platform/append_file.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/interrupt.hpp"
#include "platform/memory_file.hpp"
#include "platform/system.hpp"
#include "platform/traced_program.hpp"
#include "record/cupti_unavailable.hpp"
#include "report/text_report.hpp"
#include "tracing/heap_log.hpp"
#include "tracing/injected_library.hpp"
#include "tracing/observers.hpp"
#include "tracing/outcome.hpp"

namespace dispatchprobe::jobs {
namespace {

using record::cuda_injection_variable;
using record::nvtx_injection_variable;

constexpr Nanos watching_period = 10 * millisecond;
constexpr Nanos longest_wait_for_parts = 3 * second;
constexpr Nanos longest_wait_for_exit = 3 * second;  // a framework takes a second or two to shut down

void tell_user(std::string_view line) {
  std::fputs(fmt::format("dispatchprobe: {}\n", printable(line)).c_str(), stderr);
}

void pause_for(Nanos time) { std::this_thread::sleep_for(std::chrono::nanoseconds(time)); }

// Found out now, so that a long run is not wasted.
void refuse_bad_destinations(const TraceRequest& request, const std::optional<record::JobRank>& place) {
  const bool is_one_of_many = place && place->size > 1;
  if (is_one_of_many && request.recording && !request.recording->names_rank()) {
    throw BadInput(
        fmt::format("this is one of {} ranks, which would all write {}. Put %r in the name: -o run.%r.dprobe.",
                    *place->size, request.recording->of(0).string()));
  }
  const int rank = place ? place->rank : 0;
  std::vector<std::filesystem::path> used;
  for (const std::string& word : request.command) {
    if (std::error_code absent; std::filesystem::is_regular_file(word, absent)) used.emplace_back(word);
  }
  for (const auto& [option, path] : {std::pair("-o", request.recording), std::pair("--report", request.report)}) {
    if (!path) continue;
    const platform::PendingFile trial(path->of(rank));
    refuse_overwriting(option, path->of(rank), used);
    used.push_back(path->of(rank));
  }
  [[maybe_unused]] const PageFile trial(tracing::RankedPath(request.output.html.string()).of(rank), used);
}

// Beside the recording, so that they need no room elsewhere, and can be found if the whole job is killed.
std::filesystem::path make_parts_folder(const std::optional<tracing::RankedPath>& recording, int rank,
                                        const std::filesystem::path& scratch) {
  if (!recording || std::filesystem::is_other(recording->of(rank))) return scratch;
  std::filesystem::path folder = std::filesystem::absolute(recording->of(rank));
  folder += fmt::format(".parts-{}", platform::process_id());
  std::error_code error;
  if (!std::filesystem::create_directory(folder, error)) return scratch;
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  return folder;
}

class TraceJob {
 public:
  explicit TraceJob(const TraceRequest& request)
      : request_(request), recording_(request.recording), place_(record::rank_from_environment()) {}

  ~TraceJob() {
    std::error_code ignored;
    if (!saved_.some_left_in_parts) std::filesystem::remove_all(settings_.parts_folder, ignored);
  }

  int run() {
    start();
    try {
      watch();
      if (request_.tries) decide_on_twin();
      save();
      // While the program lives, signals are still its own.
      if (status_ = program_->status(); status_) {
        program_.reset();
        platform::handle_interrupts();
      }
      deliver(analyze());
    } catch (const std::exception& error) {
      tell_user(fmt::format("there is no report: {}", error.what()));
    }
    return status_ ? *status_ : program_->wait();
  }

 private:
  int rank() const { return place_ ? place_->rank : 0; }

  // Of the program, and of our own workers.
  void leave_out_other_tracers() {
    if (platform::environment_variable(cuda_injection_variable).value_or("").empty()) return;
    if (const auto outer = record::InjectionSettings::from_environment(); outer && outer->is_permitted()) {
      record::send_notice(outer->notices_file(), record::NoticeKind::nested, 0);
    } else if (!record::is_started_in_standby(platform::process_id())) {
      facts_.warnings.push_back(
          fmt::format("Another tool had set {}, and was left out of this run.", cuda_injection_variable));
    }
    for (const char* variable : {cuda_injection_variable, nvtx_injection_variable})
      platform::unset_environment_variable(variable);
  }

  void start() {
    const std::string library = tracing::find_injected_library().string();
    refuse_bad_destinations(request_, place_);
    const std::filesystem::path heap_profiler = request_.capture.wants_heap() ? tracing::find_heap_profiler() : "";
    leave_out_other_tracers();
    // Later it would compete with a program that runs on, for the GPU and for its memory.
    if (request_.capture.may_end_before_program()) cost_ = measure::tracer_cost(request_.calibration, {});
    if (request_.counter_interval) counters_.emplace(*request_.counter_interval);
    settings_ = {
        .capture = request_.capture,
        .program_start = platform::steady_time(),
        .has_old_gpu = gpu::has_gpu_older_than(record::oldest_gpu_of_cupti_13),
        .parts_folder = make_parts_folder(request_.recording, rank(), std::filesystem::absolute(scratch_.path())),
        .control_folder = std::filesystem::absolute(scratch_.path()),
        .heap_profiler = heap_profiler};
    // An allocation that is made while GPU records are off has no line.
    if (request_.capture.memory) settings_.capture.every_step = true;
    for (const auto& file : {settings_.notices_file(), settings_.permit_file()}) platform::AppendFile(file).append("");
    auto environment = settings_.to_environment();
    environment[cuda_injection_variable] = environment[nvtx_injection_variable] = library;
    program_.emplace(request_.command, environment);
    roster_.emplace(settings_.notices_file());  // only now, or the program would inherit the open file
  }

  void book_tracer_cost() {
    const auto& processes = roster_->processes();
    const auto worker = std::ranges::find_if(processes, [](const tracing::TracedProcess& process) {
      return process.clock_offset && !process.gpu_uuids.empty();
    });
    const bool used_gpu = worker != processes.end();
    if (used_gpu && !request_.capture.may_end_before_program())
      cost_ = measure::tracer_cost(request_.calibration, worker->cupti);
    if (cost_) facts_.provenance.tracer_cost_per_call = cost_->of_mix(used_gpu ? worker->driver_launch_percent : 0);
  }

  void watch() {
    tracing::Observers observers(request_.capture.stacks, counters_ ? &*counters_ : nullptr);
    while (!program_->status() && !roster_->capture_is_over()) observers.look(roster_->processes(), roster_->update());
    stop_processes();
    std::ranges::copy(observers.finish(roster_->processes()), std::back_inserter(facts_.warnings));
    counters_.reset();
  }

  // Those that outlive the program or the capture end their parts once they find the permit gone.
  void stop_processes() {
    std::filesystem::remove(settings_.permit_file());
    const Nanos give_up = platform::steady_time() + longest_wait_for_parts;
    for (roster_->update(); roster_->any_still_writes() && platform::steady_time() < give_up; roster_->update()) {
      pause_for(watching_period);
    }
  }

  void save() {
    const std::vector<std::string> so_far = std::move(facts_.warnings);
    facts_ = tracing::facts_of(request_.command, roster_->processes());
    facts_.warnings = so_far;
    if (place_ && place_->size > 1) facts_.provenance.rank = place_->rank;
    std::ranges::copy(tracing::explain_outcome(*roster_, settings_, program_->status()),
                      std::back_inserter(facts_.warnings));
    for (const tracing::TracedProcess& process : roster_->processes()) {
      if (const auto warning = tracing::store_heap_log(process)) facts_.warnings.push_back(*warning);
    }
    book_tracer_cost();
    facts_.provenance.lists_memory = request_.capture.memory.has_value();
    saved_ = tracing::save_recordings(roster_->processes(), facts_, settings_, recording_);
  }

  // A twin never runs beside other work. Where it has to wait, the recording is kept even if that was not asked for.
  void decide_on_twin() {
    const Nanos give_up = platform::steady_time() + longest_wait_for_exit;
    while (!program_->status() && platform::steady_time() < give_up) pause_for(watching_period);
    if (!program_->status()) {
      twin_must_wait_ = "the program is still running";
    } else if (place_ && place_->size > 1) {
      twin_must_wait_ = "the job's other ranks may still be running";
    }
    if (twin_must_wait_.empty() || recording_) return;
    recording_.emplace(fmt::format("dispatchprobe-{}{}.dprobe", platform::process_id(), place_ ? ".%r" : ""));
  }

  TwinOutcome postponed_twin() const {
    TwinOutcome outcome{fmt::format("{}, and a twin never runs beside other work.", twin_must_wait_)};
    if (saved_.files.empty() || saved_.files.front().parent_path() == settings_.parts_folder) return outcome;
    outcome.why_unused += " The recording is saved. Once the GPU is free, run:";
    outcome.command = "dispatchprobe analyze --try";
    for (const auto& file : saved_.files) outcome.command += ' ' + shell_word(std::filesystem::absolute(file).string());
    return outcome;
  }

  // The recording is worth a report whatever becomes of its twin.
  Report analyze_and_try() const {
    const analysis::Options options{.picture = !request_.output.html.empty()};
    const auto untried = [&](std::optional<TwinOutcome> outcome) {
      Report report =
          saved_.files.empty() ? analysis::analyze(Trace{.complete = false}) : analyze_files(saved_.files, options);
      report.twin = std::move(outcome);
      return report;
    };
    if (!request_.tries || saved_.files.empty()) return untried(std::nullopt);
    if (!twin_must_wait_.empty()) return untried(postponed_twin());
    try {
      return analyze_files(saved_.files, options, request_.tries);
    } catch (const Failure& failure) {
      return untried(TwinOutcome{failure.what()});
    }
  }

  Report analyze() const {
    Report report = analyze_and_try();
    if (saved_.failures.empty()) return report;
    report.provenance.title = facts_.provenance.title;
    for (const auto* warnings : {&facts_.warnings, &saved_.failures}) {
      for (const std::string& warning : *warnings) {
        if (std::ranges::find(report.warnings, warning) == report.warnings.end())
          report.warnings.push_back(printable(warning));
      }
    }
    return report;
  }

  void deliver(const Report& report) const {
    // The ranks of a job share one terminal.
    const bool speaks_for_job = !facts_.provenance.rank || rank() == 0;
    if (request_.report && (speaks_for_job || request_.report->names_rank())) {
      try {
        return platform::PendingFile(request_.report->of(rank())).commit(render_report(report, request_.output));
      } catch (const BadInput& error) {
        tell_user(error.what());  // without -o, the report is all that is left of the run
      }
    }
    if (speaks_for_job) {
      report::Style style = report::style_for(stderr);
      style.details = request_.output.details;
      const bool as_text = request_.output.format == Format::text;
      std::fputs((as_text ? report::render_text(report, style) : render_report(report, request_.output)).c_str(),
                 stderr);
    }
    const tracing::RankedPath page(request_.output.html.string());
    if (speaks_for_job || page.names_rank()) PageFile(page.of(rank())).write(report);
  }

  const TraceRequest& request_;
  std::optional<tracing::RankedPath> recording_;
  std::optional<record::JobRank> place_;
  platform::TemporaryFolder scratch_;
  record::InjectionSettings settings_;
  std::optional<tracing::Roster> roster_;
  std::optional<tracing::CounterMonitor> counters_;
  std::optional<platform::TracedProgram> program_;
  std::optional<int> status_;
  std::optional<measure::message::TracerCost> cost_;
  store::ClosingFacts facts_;
  tracing::SavedRecordings saved_;
  std::string twin_must_wait_;  // why, if it must
};

}  // namespace

int trace_program(const TraceRequest& request) { return TraceJob(request).run(); }

int run_in_standby(const std::vector<std::string>& command) {
  platform::MemoryFile::create(record::standby_control_name);  // refuses where the system has none
  const std::string library = tracing::find_injected_library().string();
  platform::TracedProgram program(command, {{cuda_injection_variable, library}, {nvtx_injection_variable, library}});
  tell_user(fmt::format("in standby. To record it, run: dispatchprobe capture {}", program.id()));
  return program.wait();
}

}  // namespace dispatchprobe::jobs
