#include "jobs/diff.hpp"

#include "cli/common_options.hpp"

namespace dispatchprobe::cli {

Command diff_command() {
  const auto request = std::make_shared<jobs::DiffRequest>();
  Command command{
      .name = "diff",
      .summary = "Compare two recordings: what was fixed, what is new, what it gained",
      .examples = R"(  dispatchprobe diff before.dprobe after.dprobe
  dispatchprobe diff main.json.gz branch.json.gz --fail-slower 5 --fail-on problem)",
      .options = {path_argument("BEFORE", "A recording, a folder of ranks, or a result of 'check'", request->before),
                  path_argument("AFTER", "The later one, to which --fail-on applies", request->after),
                  format_option(request->output),
                  details_option(request->output),
                  html_option(request->output),
                  {"--fail-slower", "PERCENT", "Exit with 1 if a step has become slower by more than this",
                   [request](const std::string& text) { request->fail_slower_percent = jobs::parse_percent(text); }},
                  {"--fail-p99", "PERCENT", "Exit with 1 if the steps' p99 latency has grown by more than this",
                   [request](const std::string& text) { request->fail_p99_percent = jobs::parse_percent(text); }},
                  fail_on_option(request->fail_on)},
      .run = running(jobs::diff, request)};
  add_window_options(command, request->window);
  return command;
}

}  // namespace dispatchprobe::cli
