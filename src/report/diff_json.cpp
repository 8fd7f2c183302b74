#include <nlohmann/json.hpp>

#include "report/diff_report.hpp"
#include "report/json_parts.hpp"

namespace dispatchprobe::report {
namespace {

Json work_json(const StepWork& work) {
  return {{"kernels", work.kernels},
          {"kernel_ns", work.kernel_ns},
          {"copies", work.copies},
          {"copied_bytes", or_null(work.copied_bytes)}};
}

Json side_json(const std::string& file, Nanos untraced_ns, UntracedBasis basis,
               const std::optional<Percentiles>& latency, const StepWork* work) {
  return {{"file", file},
          {"iteration_ns", untraced_ns},
          {"untraced_basis", name_of(basis)},
          {"p50_ns", latency ? Json(latency->p50_ns) : Json()},
          {"p99_ns", latency ? Json(latency->p99_ns) : Json()},
          {"work", work ? work_json(*work) : Json()}};
}

Json ledger_change_json(const LedgerChange& change) {
  return {{"cause", name_of(change.cause)}, {"before_ns", change.ns.before}, {"after_ns", change.ns.after}};
}

Json finding_change_json(const FindingChange& change) {
  const auto state = [](const std::optional<Level>& level, const std::optional<Nanos>& cost) {
    return level ? Json{{"level", name_of(*level)}, {"cost_ns", or_null(cost)}} : Json();
  };
  return {{"code", change.code},
          {"change", name_of(change.fate)},
          {"headline", change.headline},
          {"before", state(change.level.before, change.cost_ns.before)},
          {"after", state(change.level.after, change.cost_ns.after)}};
}

Json machine_change_json(const MachineChange& change) {
  return {{"fact", change.fact}, {"before", change.value.before}, {"after", change.value.after}};
}

}  // namespace

std::string render_json(const Comparison& comparison) {
  const auto& work = comparison.work;
  Json json = json_document("dispatchprobe.diff/1");
  json["before"] = side_json(comparison.file.before, comparison.untraced_ns.before, comparison.basis.before,
                             comparison.latency.before, work ? &work->before : nullptr);
  json["after"] = side_json(comparison.file.after, comparison.untraced_ns.after, comparison.basis.after,
                            comparison.latency.after, work ? &work->after : nullptr);
  json["comparable"] = comparison.mismatch.empty();
  json["why_not_comparable"] = text_or_null(comparison.mismatch);
  json["paced"] = comparison.paced;
  json["speedup"] = or_null(comparison.speedup);
  json["loops"] = comparison.loops_ns
                      ? Json{{"before_ns", comparison.loops_ns->before}, {"after_ns", comparison.loops_ns->after}}
                      : Json();
  json["same_work"] = work ? Json(comparison.work_changes.empty()) : Json();
  json["work_changes"] = comparison.work_changes;
  json["ledger"] = array_of(comparison.ledger, ledger_change_json);
  json["findings"] = array_of(comparison.findings, finding_change_json);
  json["machine_changes"] = array_of(comparison.machine, machine_change_json);
  json["warnings"] = comparison.warnings;
  return json_text(json);
}

}  // namespace dispatchprobe::report
