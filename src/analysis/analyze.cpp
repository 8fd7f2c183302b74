#include "analysis/analyze.hpp"

#include <algorithm>
#include <map>

namespace dispatchprobe::analysis {

Report analyze(const Trace& trace, const Options& /*options*/) {
  Report report{
      .provenance = trace.provenance, .machine = trace.machine, .trials = trace.trials, .warnings = trace.warnings};
  report.totals.skipped_records = trace.skipped_records;
  report.totals.complete = trace.complete;
  std::map<int, Nanos> busy_until;
  Nanos end = 0;
  for (const Operation& operation : trace.operations) {
    report.totals.kernels += operation.kind == OperationKind::kernel ? 1 : 0;
    report.totals.copies += operation.kind == OperationKind::copy ? 1 : 0;
    report.totals.memsets += operation.kind == OperationKind::memset ? 1 : 0;
    Nanos& until = busy_until[trace.streams[operation.stream].device];
    report.totals.busy_ns += std::max<Nanos>(0, operation.end - std::max(until, operation.start));
    until = std::max(until, operation.end);
    end = std::max(end, operation.end);
  }
  if (trace.operations.empty()) return report;
  const Nanos start = trace.operations.front().start;
  report.windows.push_back({.start_ns = start,
                            .end_ns = end,
                            .chosen_by = "the whole recording",
                            .busy_ns = report.totals.busy_ns,
                            .untraced_ns = end - start,
                            .ledger = {{Cause::unexplained, end - start}}});
  return report;
}

}  // namespace dispatchprobe::analysis
