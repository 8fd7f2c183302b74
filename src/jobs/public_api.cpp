#include <dispatchprobe/dispatchprobe.hpp>

#include "analysis/analyze.hpp"
#include "base/error.hpp"
#include "base/version.hpp"
#include "jobs/inputs/find_traces.hpp"
#include "report/json_report.hpp"
#include "report/text_report.hpp"

namespace dispatchprobe::v1 {
namespace {

analysis::Options checked_options(const Options& options) {
  const int choices = static_cast<int>(!options.range.empty()) + static_cast<int>(options.from_ns || options.to_ns) +
                      static_cast<int>(options.whole);
  if (choices > 1)
    throw Error("Options choose the part to analyze in more than one way. Set range, from_ns and to_ns, or whole.");
  return {.range = options.range, .from = options.from_ns, .to = options.to_ns, .whole = options.whole};
}

Finding published(const dispatchprobe::Finding& finding) {
  return {.code = finding.code,
          .level = std::string(name_of(finding.level)),
          .summary = finding.summary,
          .strategy = finding.strategy,
          .advice = finding.advice,
          .cost_ns = finding.cost_ns,
          .after_ns = finding.after_ns,
          .speedup = finding.speedup,
          .basis = std::string(name_of(finding.basis))};
}

Report published(const dispatchprobe::Report& full) {
  Report result{.totals = {.kernels = full.totals.kernels,
                           .copies = full.totals.copies,
                           .memsets = full.totals.memsets,
                           .busy_ns = full.totals.busy_ns,
                           .skipped_records = full.totals.skipped_records,
                           .complete = full.totals.complete},
                .warnings = full.warnings,
                .text = report::render_text(full, {}),
                .json = report::render_json(full)};
  for (const dispatchprobe::Finding& finding : full.findings) result.findings.push_back(published(finding));
  if (full.windows.empty()) return result;

  const dispatchprobe::Window& window = full.windows.front();
  result.window = Window{.start_ns = window.start_ns,
                         .end_ns = window.end_ns,
                         .iterations = window.iterations,
                         .untraced_ns = window.untraced_ns,
                         .untraced_basis = std::string(name_of(window.untraced_basis))};
  for (const auto& [cause, ns] : window.ledger) result.ledger.push_back({std::string(name_of(cause)), ns});
  return result;
}

}  // namespace

Report analyze(const std::filesystem::path& path, const Options& options) {
  try {
    const analysis::Options window = checked_options(options);
    return published(analysis::analyze(jobs::load_only_trace(path), window));
  } catch (const Failure& failure) {
    throw Error(failure.what());
  } catch (const std::filesystem::filesystem_error& failure) {
    throw Error(failure.what());
  }
}

std::string version() { return product_version; }

}  // namespace dispatchprobe::v1
