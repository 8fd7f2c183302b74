#include "jobs/explain.hpp"

#include "cli/common_options.hpp"
#include "jobs/list.hpp"

namespace dispatchprobe::cli {

Command explain_command() {
  struct Request {
    std::string name;
    bool all = false;
    jobs::Output output;
  };
  const auto request = std::make_shared<Request>();
  return {.name = "explain",
          .summary = "Explain a finding or a strategy, with code before and after",
          .examples = R"(  dispatchprobe explain                      which strategy fits which work
  dispatchprobe explain copy-queue-blocking  a finding
  dispatchprobe explain graph                a strategy)",
          .options = {{"NAME", "CODE|STRATEGY", "What to explain (default: how to choose)",
                       [request](const std::string& name) { request->name = name; }, false, false, jobs::guide_names()},
                      flag_option("--all", "Show every guide", request->all),
                      format_option(request->output)},
          .run = [request] {
            if (!request->all) {
              jobs::explain(request->name, request->output);
            } else if (request->name.empty()) {
              jobs::explain_all(request->output);
            } else {
              throw BadInput("give a name or --all, not both.");
            }
            return 0;
          }};
}

}  // namespace dispatchprobe::cli
