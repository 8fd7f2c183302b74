#include "jobs/fleet.hpp"

#include "cli/common_options.hpp"

namespace dispatchprobe::cli {

Command fleet_command() {
  const auto request = std::make_shared<jobs::FleetRequest>();
  return {.name = "fleet",
          .summary = "Read many results of 'check', and name the nodes that fail or stand out",
          .examples = R"(  dispatchprobe fleet results/
  dispatchprobe fleet results/ --expect nodes.txt --max-age 1d --format json)",
          .options = {path_argument("RESULTS", "Files that 'check --format json' wrote, or folders of them",
                                    request->paths),
                      file_option("--expect", "Nodes that must have a result, one a line", request->expected_nodes),
                      {"--max-age", "TIME", "Fail a result older than this, as in 2h or 1d",
                       [request](const std::string& text) { request->max_age = parse_duration(text); }},
                      flag_option("--strict", "Fail on a node that warned or was skipped", request->strict),
                      format_option(request->output),
                      details_option(request->output),
                      html_option(request->output)},
          .run = running(jobs::review_fleet, request)};
}

}  // namespace dispatchprobe::cli
