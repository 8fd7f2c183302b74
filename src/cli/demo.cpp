#include "jobs/demo.hpp"

#include "cli/common_options.hpp"

namespace dispatchprobe::cli {

Command demo_command() {
  struct Request {
    std::string name;
    jobs::Output output;
  };
  const auto request = std::make_shared<Request>();
  return {.name = "demo",
          .summary = "Show the report on a built-in recording from a real GPU. Needs no GPU",
          .examples = R"(  dispatchprobe demo                six streams that overlap
  dispatchprobe demo blocked-queue  six that take turns, and the fix
  dispatchprobe demo blocked-queue --html demo.html   the same, with a timeline to explore)",
          .options = {{.names = "NAME",
                       .value_name = "DEMO",
                       .help = "Which recording (default: overlap)",
                       .take = [request](const std::string& name) { request->name = name; },
                       .choices = jobs::demo_names()},
                      format_option(request->output),
                      details_option(request->output),
                      html_option(request->output)},
          .run = [request] {
            jobs::demo(request->name, request->output);
            return 0;
          }};
}

}  // namespace dispatchprobe::cli
