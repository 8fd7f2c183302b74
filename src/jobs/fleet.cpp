#include "jobs/fleet.hpp"

#include <set>

#include "base/error.hpp"
#include "base/utc.hpp"
#include "jobs/check_files.hpp"
#include "preflight/fleet.hpp"
#include "preflight/pairing.hpp"
#include "report/check/fleet_report.hpp"

namespace dispatchprobe::jobs {
namespace {

std::set<std::string> result_files(const std::vector<std::filesystem::path>& paths) {
  std::set<std::string> files;
  for (const std::filesystem::path& path : paths) {
    std::error_code error;
    const std::filesystem::directory_iterator folder(path, error);
    if (error) files.insert(path.string());  // reading it will say what is wrong, if anything is
    for (const auto& entry : folder) {
      if (entry.path().extension() == ".json" && !entry.path().filename().string().starts_with('.'))
        files.insert(entry.path().string());
    }
  }
  return files;
}

template <typename Result>
void print_as_text_or_json(const Result& result, const Output& output) {
  print(output.format == Format::json ? report::render_json(result)
                                      : report::render_text(result, stdout_style(output)));
}

}  // namespace

void review_fleet(const FleetRequest& request) {
  PageFile page(request.output.html, {request.expected_nodes});
  preflight::FleetRules rules{.max_age = request.max_age, .now = seconds_since_1970(), .strict = request.strict};
  if (!request.expected_nodes.empty()) rules.expected_nodes = read_node_list(request.expected_nodes);
  std::vector<preflight::FiledResult> results;
  std::vector<FleetTrouble> unreadable;
  for (const std::string& file : result_files(request.paths)) {
    try {
      results.push_back({file, read_check_result(file)});
    } catch (const BadInput& fault) {
      unreadable.push_back({Trouble::unreadable, {}, file, fault.what()});
    }
  }
  const Fleet fleet = preflight::review_fleet(std::move(results), std::move(unreadable), rules);
  print_as_text_or_json(fleet, request.output);
  page.write(fleet);
  if (fleet.status != CheckStatus::fail) return;
  throw Failure(ExitCode::gate_failed, fleet.nodes > 0 ? report::fleet_headline(fleet)
                                                       : "no result was read. Name the files that 'check --format "
                                                         "json' wrote, or a folder of them ending in .json.");
}

void diff_checks(const std::filesystem::path& before, const std::filesystem::path& after, const Output& output) {
  PageFile page(output.html, {before, after});
  CheckComparison comparison{{before.string(), after.string()}, {read_check_result(before), read_check_result(after)}};
  comparison.probes = preflight::pair_probes(comparison.results[0], comparison.results[1]);
  print_as_text_or_json(comparison, output);
  page.write(comparison);
}

}  // namespace dispatchprobe::jobs
