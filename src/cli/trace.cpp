#include "jobs/trace.hpp"

#include <span>

#include "cli/common_options.hpp"

namespace dispatchprobe::cli {
namespace {

constexpr const char* trace_examples = R"(  dispatchprobe trace -- python train.py
  dispatchprobe trace --try -- python train.py              and measure what each fix would gain
  dispatchprobe trace --stacks -o app.dprobe -- ./app       with the lines that made the GPU wait
  dispatchprobe trace --counters -- ./app                   with measured occupancy, and what limits each kernel
  dispatchprobe trace --memory device -- ./app              with the lines that hold the GPU's memory
  dispatchprobe trace --delay 60 --duration 5 -- ./server   five seconds of it, once it is warm
  dispatchprobe trace --standby -- ./server                 nothing yet; later, 'dispatchprobe capture PID'
  srun dispatchprobe trace -o run.%r.dprobe -- ./solver     a file for each rank

The report goes to standard error, so the program's output stays its own. The exit status is the program's.)";

void set_trigger(record::CaptureOptions& capture, record::Trigger trigger) {
  if (capture.trigger != record::Trigger::none)
    throw BadInput("give only one of --capture-range and --capture-profiler.");
  capture.trigger = trigger;
}

std::vector<Option> capture_options(record::CaptureOptions& capture) {
  return {
      {"--delay", "TIME", "Begin the capture this long after the program starts (seconds, or with a unit)",
       [&](const std::string& value) { capture.delay = parse_seconds(value); }},
      duration_option("End the capture after this long, and report while the program runs on", capture),
      {"--capture-range", "NAME", "Capture the first NVTX range of this name that opens after the delay",
       [&](const std::string& value) {
         if (value.empty()) throw BadInput("give the range's name.");
         set_trigger(capture, record::Trigger::range);
         capture.range = value;
       }},
      {"--capture-profiler", "", "Capture from cudaProfilerStart to cudaProfilerStop",
       [&](const std::string&) { set_trigger(capture, record::Trigger::profiler_api); }},
      choice_option<record::GraphDetail>("--graphs", "Trace graphs by node (the default), or whole, which costs less",
                                         capture.graphs),
  };
}

// Nothing is recorded in standby, so any other option would be dropped without a word.
struct Standby {
  bool given = false;
  std::string other_option;

  bool asked() const {
    if (!given || other_option.empty()) return given;
    throw BadInput("--standby records nothing, so " + other_option +
                   " would do nothing. Leave it out, and see 'dispatchprobe capture --help'.");
  }
};

void add_standby_option(std::vector<Option>& options, Standby& standby) {
  for (Option& option : std::span(options).subspan(1)) {
    option.take = [&standby, names = option.names, take = option.take](const std::string& value) {
      standby.other_option = names.substr(0, names.find(','));
      take(value);
    };
  }
  options.push_back(flag_option("--standby", "Record nothing until 'capture' asks for it", standby.given));
}

}  // namespace

Command trace_command() {
  const auto request = std::make_shared<jobs::TraceRequest>();
  std::vector<Option> options{
      {.names = "program",
       .value_name = "PROGRAM ARGS",
       .help = "What to run, after '--'",
       .take = [request](const std::string& word) { request->command.push_back(word); },
       .required = true,
       .many = true},
      {"-o,--output", "FILE", "Keep the recording; %r stands for the rank",
       [request](const std::string& value) { request->recording.emplace(value); }},
      {"--report", "FILE", "Write the report here; %r stands for the rank",
       [request](const std::string& value) { request->report.emplace(value); }},
      flag_option("--try", "Once the program has ended, measure each fix on a twin: a stand-in with its timing",
                  request->tries),
      format_option(request->output),
      details_option(request->output),
      file_option("--html", "Also write the report as one page for a browser; %r stands for the rank",
                  request->output.html),
  };
  for (Option& option : capture_options(request->capture)) options.push_back(std::move(option));
  add_recording_options(options, request->capture);
  add_counter_options(options, request->counter_interval);
  options.push_back(choice_option<record::MemoryDetail>(
      "--memory", "List what is held by the line that allocated it: on the GPU, on the host's heap, or both",
      request->capture.memory));
  options.push_back(choice_option<measure::Calibration>(
      "--calibration",
      "How to learn what tracing costs: reuse a figure from the last hour (the default), measure it now, or assume it",
      request->calibration));
  const auto standby = std::make_shared<Standby>();
  add_standby_option(options, *standby);
  return {.name = "trace",
          .summary = "Run a program, unmodified, and say why its GPU waited",
          .examples = trace_examples,
          .options = std::move(options),
          .run =
              [request, standby] {
                return standby->asked() ? jobs::run_in_standby(request->command) : jobs::trace_program(*request);
              },
          .passes_signals_on = true};
}

}  // namespace dispatchprobe::cli
