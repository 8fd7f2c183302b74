#include "jobs/diff.hpp"

#include <fmt/core.h>

#include "analysis/comparison/comparison.hpp"
#include "analysis/comparison/phase_matching.hpp"
#include "base/error.hpp"
#include "jobs/analyze.hpp"
#include "jobs/check_files.hpp"
#include "jobs/fleet.hpp"
#include "report/diff_report.hpp"

namespace dispatchprobe::jobs {

void diff(const DiffRequest& request) {
  if (is_check_result(request.before) || is_check_result(request.after)) {
    if (request.fail_slower_percent || request.fail_p99_percent || !request.fail_on.empty())
      throw BadInput(
          "--fail-slower, --fail-p99 and --fail-on are for recordings. To gate on a check, use 'check --baseline'.");
    for (const auto& file : {request.before, request.after}) {
      if (!std::filesystem::is_regular_file(file) || is_check_result(file)) continue;
      throw BadInput(fmt::format(
          "{} is not a result of 'check', as the other file is. Give two results, or two recordings.", file.string()));
    }
    return diff_checks(request.before, request.after, request.output);
  }
  PageFile page(request.output.html, {request.before, request.after});
  analysis::Options options = request.window;
  options.picture = page.wanted();
  Report before = analyze_files({request.before}, options);
  Report after = analyze_files({request.after}, options);
  // A change, or chance, may make another phase the longest.
  if (const std::optional<Nanos> later = analysis::same_phase_in(after, before)) {
    options.phase = later;
    after = analyze_files({request.after}, options);
  } else if (const std::optional<Nanos> earlier = analysis::same_phase_in(before, after)) {
    options.phase = earlier;
    before = analyze_files({request.before}, options);
  }
  const Comparison comparison = analysis::compare({request.before.string(), request.after.string()}, before, after);
  print(request.output.format == Format::json ? report::render_json(comparison)
                                              : report::render_text(comparison, stdout_style(request.output)));
  page.write(comparison, before, after);
  if (request.fail_slower_percent) enforce_fail_slower(*request.fail_slower_percent, comparison);
  if (request.fail_p99_percent) enforce_fail_p99(*request.fail_p99_percent, comparison);
  enforce_fail_on(request.fail_on, after);
}

}  // namespace dispatchprobe::jobs
