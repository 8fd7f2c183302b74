#include "jobs/diff.hpp"

#include <memory>

#include "cli/common_options.hpp"

namespace dispatchprobe::cli {

Command diff_command() {
  const auto request = std::make_shared<jobs::DiffRequest>();
  Command command{
      .name = "diff",
      .summary = "Set two recordings side by side: what was fixed, what is new, what it gained",
      .examples = R"(  dispatchprobe diff before.dprobe after.dprobe
  dispatchprobe diff main.json.gz branch.json.gz --fail-slower 5 --fail-on problem)",
      .options = {{.names = "BEFORE",
                   .value_name = "PATH",
                   .help = "A recording of any kind that 'analyze' reads, a folder of ranks, or a result of 'check'",
                   .take = [request](const std::string& path) { request->before = path; },
                   .required = true},
                  {.names = "AFTER",
                   .value_name = "PATH",
                   .help = "The one to judge",
                   .take = [request](const std::string& path) { request->after = path; },
                   .required = true},
                  format_option(request->output),
                  details_option(request->output),
                  html_option(request->output),
                  {"--fail-slower", "PERCENT", "Exit with 1 if an iteration takes more than this much longer",
                   [request](const std::string& text) { request->fail_slower_percent = jobs::parse_percent(text); }},
                  fail_on_option(request->fail_on)},
      .run = [request] {
        jobs::diff(*request);
        return 0;
      }};
  add_window_options(command, request->window);
  return command;
}

}  // namespace dispatchprobe::cli
