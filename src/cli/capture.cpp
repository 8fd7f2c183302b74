#include "jobs/capture.hpp"

#include "cli/common_options.hpp"
#include "platform/stop_request.hpp"

namespace dispatchprobe::cli {

Command capture_command() {
  const auto request = std::make_shared<jobs::CaptureRequest>();
  std::vector<Option> options{
      {.names = "process",
       .value_name = "PID",
       .help = "A process in standby, or one that has started it",
       .take = [request](const std::string& text) { request->process = parse_pid(text); },
       .required = true},
      duration_option("How long to record (seconds, or with a unit); by default, 5s", request->capture),
      file_option("-o,--output", "Keep the recording", request->recording),
      format_option(request->output),
      details_option(request->output),
      html_option(request->output),
  };
  add_recording_options(options, request->capture);
  add_counter_options(options, request->counter_interval);
  return {.name = "capture",
          .summary = "Record a running program that is in standby, and say why its GPU waited",
          .examples = R"(  dispatchprobe trace --standby -- python serve.py   once, to start it
  dispatchprobe capture 412                          five seconds of it, as often as wanted
  dispatchprobe capture 412 --duration 30 -o slow.dprobe

The program runs on. Ctrl-C ends the capture early, and reports on what it has.)",
          .options = std::move(options),
          .run =
              [request] {
                platform::note_stop_requests();
                jobs::capture_process(*request);
                platform::obey_stop_request();
                return 0;
              },
          .passes_signals_on = true};
}

}  // namespace dispatchprobe::cli
