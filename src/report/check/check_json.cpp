#include <nlohmann/json.hpp>

#include "base/utc.hpp"
#include "preflight/wording.hpp"
#include "report/check/check_report.hpp"
#include "report/check/fleet_report.hpp"

namespace dispatchprobe::report {
namespace {

Json probe_json(const ProbeResult& probe) {
  return {{"name", probe.name},
          {"gpu", or_null(probe.gpu)},
          {"status", name_of(probe.status)},
          {"value", or_null(probe.measured.value)},
          {"unit", name_of(probe.unit)},
          {"noise", probe.measured.noise},
          {"baseline", or_null(probe.baseline)},
          {"summary", probe.summary},
          {"remedy", text_or_null(probe.remedy)},
          {"evidence", probe.measured.evidence}};
}

Json driver_verdict_json(const DriverVerdict& verdict) {
  return {{"gpu", verdict.gpu},
          {"culprit", name_of(verdict.culprit)},
          {"summary", verdict.summary},
          {"remedy", text_or_null(verdict.remedy)}};
}

Json fleet_norm_json(const FleetNorm& norm) {
  return {{"name", norm.probe},
          {"unit", name_of(norm.unit)},
          {"samples", norm.samples},
          {"median", norm.median},
          {"deviation", norm.deviation}};
}

Json fleet_group_json(const FleetGroup& group) {
  return {{"hardware", group.hardware},
          {"nodes", group.nodes},
          {"compared", group.compared},
          {"probes", array_of(group.norms, fleet_norm_json)}};
}

Json fleet_outlier_json(const FleetOutlier& outlier) {
  return {{"node", outlier.node},
          {"file", outlier.file},
          {"gpu", or_null(outlier.gpu)},
          {"probe", outlier.norm.probe},
          {"value", outlier.value},
          {"median", outlier.norm.median},
          {"unit", name_of(outlier.norm.unit)},
          {"group", outlier.group}};
}

Json fleet_cause_json(const FleetCause& cause) {
  return {{"probe", cause.probe}, {"summary", cause.summary}, {"remedy", text_or_null(cause.remedy)}};
}

Json fleet_trouble_json(const FleetTrouble& trouble) {
  return {{"kind", name_of(trouble.kind)},
          {"node", text_or_null(trouble.node)},
          {"file", text_or_null(trouble.file)},
          {"reason", trouble.reason},
          {"causes", array_of(trouble.causes, fleet_cause_json)}};
}

Json probe_pair_json(const ProbePair& pair) {
  const auto side = [](const std::optional<ProbeResult>& probe) -> Json {
    if (!probe) return nullptr;
    return {
        {"gpu", or_null(probe->gpu)}, {"status", name_of(probe->status)}, {"value", or_null(probe->measured.value)}};
  };
  return {{"name", pair.either().name},
          {"unit", name_of(pair.either().unit)},
          {"before", side(pair.before)},
          {"after", side(pair.after)},
          {"change", name_of(pair.change)}};
}

Json checked_side_json(const std::string& file, const CheckResult& result) {
  return {{"file", file},
          {"node", result.node},
          {"time", format_utc(result.time)},
          {"status", name_of(result.status)},
          {"hardware", array_of(result.checked_gpus(), [&](int gpu) { return describe_hardware(result.survey, gpu); })},
          {"verdicts", array_of(result.verdicts, driver_verdict_json)}};
}

}  // namespace

Json setups_json(const Survey& survey) {
  Json setups = Json::array();
  for (const GpuSetup& setup : survey.setups) {
    setups.push_back(
        {{"gpu", survey.machine.gpus.at(setups.size()).id},
         {"uuid", text_or_null(setup.uuid)},
         {"pci_address", text_or_null(setup.pci_address)},
         {"mig_profile", text_or_null(setup.mig_profile)},
         {"mps", setup.mps},
         {"driver_model", name_of(setup.driver_model)},
         {"pending_driver_model", setup.pending_driver_model ? Json(name_of(*setup.pending_driver_model)) : Json()},
         {"hardware_scheduling", or_null(setup.hardware_scheduling)}});
  }
  return setups;
}

std::string render_json(const CheckResult& result) {
  Json document = json_document(check_schema);
  document["status"] = name_of(result.status);
  document["summary"] = check_headline(result);
  document["error"] = text_or_null(result.error);
  document["node"] = result.node;
  document["time"] = format_utc(result.time);
  document["duration_ns"] = result.duration_ns;
  document["machine"] = json_of(result.survey.machine);
  document["cpu_quota"] = or_null(result.survey.cpu_quota);
  document["setups"] = setups_json(result.survey);
  document["probes"] = array_of(result.probes, probe_json);
  document["verdicts"] = array_of(result.verdicts, driver_verdict_json);
  document["notes"] = result.notes;
  return json_text(document);
}

std::string render_json(const Fleet& fleet) {
  Json document = json_document("dispatchprobe.fleet/1");
  document["status"] = name_of(fleet.status);
  document["summary"] = fleet_headline(fleet);
  document["results"] = fleet.results;
  document["nodes"] = fleet.nodes;
  document["failing_nodes"] = fleet.failing_nodes;
  document["outliers"] = array_of(fleet.outliers, fleet_outlier_json);
  document["troubles"] = array_of(fleet.troubles, fleet_trouble_json);
  document["replaced"] = array_of(fleet.replaced, fleet_trouble_json);
  document["groups"] = array_of(fleet.groups, fleet_group_json);
  return json_text(document);
}

std::string render_json(const CheckComparison& comparison) {
  Json document = json_document("dispatchprobe.check-diff/1");
  document["before"] = checked_side_json(comparison.files[0], comparison.results[0]);
  document["after"] = checked_side_json(comparison.files[1], comparison.results[1]);
  document["probes"] = array_of(comparison.probes, probe_pair_json);
  return json_text(document);
}

}  // namespace dispatchprobe::report
