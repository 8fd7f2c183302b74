#include "report/json_report.hpp"

#include <array>
#include <nlohmann/json.hpp>

#include "base/version.hpp"
#include "model/holdings.hpp"
#include "report/json_parts.hpp"

namespace dispatchprobe::report {
namespace {

template <typename Item>
Json objects_of(const std::vector<Item>& items) {
  return array_of(items, [](const Item& item) { return json_of(item); });
}

Json ledger_entry_json(const LedgerEntry& entry) { return {{"cause", name_of(entry.cause)}, {"ns", entry.ns}}; }

Json window_json(const Window& window) {
  return {{"start_ns", window.start_ns},
          {"end_ns", window.end_ns},
          {"iterations", or_null(window.iterations)},
          {"untraced_ns", window.untraced_ns},
          {"untraced_basis", name_of(window.untraced_basis)},
          {"busy_ns", window.busy_ns},
          {"process", window.process},
          {"device", window.device},
          {"chosen_by", window.chosen_by},
          {"replay_error", or_null(window.replay_error)},
          {"waiting_ns", or_null(window.waiting_ns)},
          {"ledger", array_of(window.ledger, ledger_entry_json)}};
}

Json rank_json(const Rank& rank) {
  return {{"file", rank.file},
          {"rank", or_null(rank.number)},
          {"described", rank.described},
          {"totals", json_of(rank.totals)},
          {"window", rank.window ? window_json(*rank.window) : Json()},
          {"findings", objects_of(rank.findings)}};
}

Json straggler_json(const Straggler& straggler) {
  return {{"rank", or_null(straggler.rank)},  {"process", straggler.process}, {"device", straggler.device},
          {"name", straggler.name},           {"share", straggler.share},     {"late_ns", straggler.late_ns},
          {"cause", name_of(straggler.cause)}};
}

Json communication_json(const Communication& communication) {
  return {{"total_ns", communication.total_ns},
          {"exposed_ns", communication.exposed_ns},
          {"ranks_compared", communication.ranks_compared},
          {"stragglers", array_of(communication.stragglers, straggler_json)}};
}

Json source_json(const Provenance& provenance) {
  return {{"title", text_or_null(provenance.title)},
          {"tracer", name_of(provenance.tracer)},
          {"framework", text_or_null(provenance.framework)},
          {"rank", or_null(provenance.rank)},
          {"synthetic", provenance.synthetic}};
}

Json gaps_json(const GapFigures& gaps) {
  return {{"count", gaps.count},
          {"total_ns", gaps.total_ns},
          {"median_ns", or_null(gaps.median_ns)},
          {"p90_ns", or_null(gaps.p90_ns)},
          {"p99_ns", or_null(gaps.p99_ns)},
          {"longest_ns", or_null(gaps.longest_ns)}};
}

Json direction_json(const DirectionFigures& copies) {
  static constexpr auto names = spelt("unknown", "to-device", "to-host", "on-device", "peer", "on-host");
  return {{"direction", names.at(static_cast<std::size_t>(copies.direction))},
          {"count", copies.count},
          {"total_ns", copies.total_ns},
          {"bytes", or_null(copies.bytes)},
          {"bytes_per_second", or_null(copies.bytes_per_second)}};
}

Json overlap_json(const OverlapFigures& overlap) {
  return {{"kernel_concurrency", or_null(overlap.kernel_concurrency)},
          {"copy_overlap", or_null(overlap.copy_overlap)},
          {"directions", array_of(overlap.directions, direction_json)}};
}

Json top_entry_json(const TopEntry& entry) {
  return {{"name", entry.name},
          {"count", entry.count},
          {"total_ns", entry.total_ns},
          {"occupancy", or_null(entry.occupancy)}};
}

Json counter_values_json(const CounterValues& values) {
  if (values == CounterValues()) return {};
  Json json{{"achieved_occupancy", or_null(values.achieved_occupancy())}};
  for (const Counter counter : all_counters) json[std::string(name_of(counter))] = or_null(values[counter]);
  return json;
}

Json top_kernel_json(const TopEntry& entry) {
  Json json = top_entry_json(entry);
  json["local_bytes"] = or_null(entry.local_bytes);
  json["achieved_occupancy"] = or_null(entry.counters.achieved_occupancy());
  for (const Counter counter : {Counter::sm_active, Counter::dram_throughput, Counter::tensor_active})
    json[std::string(name_of(counter))] = or_null(entry.counters[counter]);
  json["counters"] = counter_values_json(entry.counters);
  json["limit"] = entry.bottleneck ? Json(name_of(entry.bottleneck->limit)) : Json();
  json["busiest_unit"] = entry.bottleneck ? Json(name_of(entry.bottleneck->unit)) : Json();
  return json;
}

Json counters_json(const CounterFigures& counters) {
  return {{"samples", counters.samples},
          {"interval_ns", counters.interval_ns},
          {"shared", counters.shared},
          {"mean", counter_values_json(counters.mean)}};
}

Json site_json(const Site& site) {
  return {{"function", site.function},
          {"file", text_or_null(site.file)},
          {"line", site.line == 0 ? Json() : Json(site.line)},
          {"share", site.share},
          {"source", text_or_null(site.source)},
          {"callee", text_or_null(site.callee)}};
}

Json holding_json(const Holding& holding) {
  return {{"bytes", holding.bytes}, {"ranges", holding.ranges}, {"chain", holding.chain}};
}

Json memory_json(const MemoryFigure& figure) {
  constexpr std::size_t most_sites = 10;
  const auto with_bytes = [](const MemorySite& one) {
    Json json = site_json(one.site);
    json["bytes"] = one.bytes;
    return json;
  };
  return {{"kind", name_of(figure.space)},
          {"peak_bytes", figure.peak_bytes},
          {"peak_ns", figure.peak_ns},
          {"growth_bytes", or_null(figure.growth_bytes)},
          {"gained_bytes", figure.gained_bytes},
          {"sites", array_of(sites_holding(figure.at_peak, most_sites), with_bytes)},
          {"at_peak", array_of(figure.at_peak, holding_json)},
          {"gained", array_of(figure.gained, holding_json)}};
}

Json range_share_json(const RangeShare& range) { return {{"path", range.path}, {"share", range.share}}; }

// All null where nothing was timed.
Json percentiles_json(const Percentiles& latency) {
  const auto time = [&](Nanos ns) { return latency.max_ns > 0 ? Json(ns) : Json(); };
  return {{"p50_ns", time(latency.p50_ns)},
          {"p90_ns", time(latency.p90_ns)},
          {"p99_ns", time(latency.p99_ns)},
          {"max_ns", time(latency.max_ns)}};
}

Json range_json(const RangeEntry& range) {
  Json json{{"name", range.name},        {"depth", range.depth},   {"count", range.count},
            {"host_ns", range.host_ns},  {"gpu_ns", range.gpu_ns}, {"idle_ns", range.idle_ns},
            {"findings", range.findings}};
  json.update(percentiles_json(range.latency));
  return json;
}

Json phase_json(const Phase& phase) {
  return {{"kind", name_of(phase.kind)},
          {"start_ns", phase.start_ns},
          {"end_ns", phase.end_ns},
          {"busy_ns", phase.busy_ns},
          {"steps", or_null(phase.steps)},
          {"what", text_or_null(phase.what)},
          {"described", phase.described},
          {"problem",
           phase.problem ? Json{{"code", phase.problem->code}, {"cost_ns", or_null(phase.problem->cost_ns)}} : Json()}};
}

Json slow_step_json(const SlowStep& step) {
  return {{"index", step.index},
          {"start_ns", step.start_ns},
          {"ns", step.ns},
          {"cause", name_of(step.cause)},
          {"blocker", text_or_null(step.blocker)}};
}

Json steps_json(const StepFigures& steps) {
  Json json{{"name", steps.name}, {"count", steps.all.size()}, {"paced", steps.paced}};
  json.update(percentiles_json(steps.latency));
  json["slow"] = array_of(steps.slow, slow_step_json);
  return json;
}

Json system_json(const SystemFigure& figure) {
  return {
      {"metric", name_of(figure.metric)},
      {"device", or_null(figure.device)},
      {"in_window", or_null(figure.in_window)},
      {"series", array_of(figure.series, [](const auto& point) { return Json::array({point.first, point.second}); })}};
}

Json twin_json(const TwinOutcome& twin) {
  Json conditions = Json::object();
  for (const auto& [strategy, condition] : twin.conditions) conditions[strategy] = condition;
  return {{"used", twin.why_unused.empty()},
          {"why_unused", text_or_null(twin.why_unused)},
          {"command", text_or_null(twin.command)},
          {"gpu", text_or_null(twin.gpu)},
          {"same_gpu", or_null(twin.same_gpu)},
          {"recorded_ns", or_null(twin.recorded_ns)},
          {"reproduced_ns", or_null(twin.reproduced_ns)},
          {"error", or_null(twin.error())},
          {"notes", twin.notes},
          {"conditions", conditions}};
}

}  // namespace

Json json_document(std::string_view schema) { return {{"schema", schema}, {"version", product_version}}; }

std::string json_text(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const Gpu& gpu) {
  return {{"id", gpu.id},
          {"name", text_or_null(gpu.name)},
          {"compute_major", or_null(gpu.compute_major)},
          {"compute_minor", or_null(gpu.compute_minor)},
          {"sm_count", or_null(gpu.sm_count)},
          {"warp_size", or_null(gpu.warp_size)},
          {"max_threads_per_block", or_null(gpu.max_threads_per_block)},
          {"max_threads_per_sm", or_null(gpu.max_threads_per_sm)},
          {"max_blocks_per_sm", or_null(gpu.max_blocks_per_sm)},
          {"registers_per_sm", or_null(gpu.registers_per_sm)},
          {"shared_bytes_per_sm", or_null(gpu.shared_bytes_per_sm)},
          {"async_engines", or_null(gpu.async_engines)},
          {"integrated", or_null(gpu.integrated)},
          {"memory_bytes", or_null(gpu.memory_bytes)}};
}

Json json_of(const Machine& machine) {
  return {{"os", text_or_null(machine.os)},
          {"cpu", text_or_null(machine.cpu)},
          {"driver_model", name_of(machine.driver_model)},
          {"pending_driver_model",
           machine.pending_driver_model == DriverModel::unknown ? Json() : Json(name_of(machine.pending_driver_model))},
          {"hardware_scheduling", or_null(machine.hardware_scheduling)},
          {"vendor", name_of(machine.vendor)},
          {"driver_version", text_or_null(machine.driver_version)},
          {"cuda_version", machine.cuda_version ? Json(format_cuda_version(*machine.cuda_version)) : Json()},
          {"gpus", objects_of(machine.gpus)},
          {"settings", or_null(machine.settings)}};
}

Json json_of(const Totals& totals) {
  return {{"kernels", totals.kernels},
          {"copies", totals.copies},
          {"memsets", totals.memsets},
          {"busy_ns", totals.busy_ns},
          {"skipped_records", totals.skipped_records},
          {"untimed_operations", totals.untimed},
          {"unfinished_operations", totals.unfinished},
          {"complete", totals.complete}};
}

Json json_of(const Finding& finding) {
  Json evidence = Json::object();
  for (const auto& [name, value] : finding.evidence) {
    evidence[name] = std::visit([](const auto& given) { return Json(given); }, value);
  }
  return {{"code", finding.code},
          {"level", name_of(finding.level)},
          {"area", name_of(finding.area)},
          {"cost_ns", or_null(finding.cost_ns)},
          {"headline", finding.headline},
          {"summary", finding.summary},
          {"evidence", evidence},
          {"obstacles", finding.obstacles},
          {"strategy", text_or_null(finding.strategy)},
          {"advice", text_or_null(finding.advice)},
          {"after_ns", or_null(finding.after_ns)},
          {"speedup", or_null(finding.speedup)},
          {"basis", name_of(finding.basis)},
          {"predicted_speedup", or_null(finding.predicted_speedup)},
          {"sites", array_of(finding.sites, site_json)},
          {"ranges", array_of(finding.ranges, range_share_json)},
          {"context", finding.context}};
}

Json json_of(const Trial& trial) {
  Json json{{"strategy", trial.strategy}, {"variant", text_or_null(trial.variant)}};
  if (trial.skipped) {
    json["skipped"] = *trial.skipped;
    return json;
  }
  const char* change = is_faster(trial) ? "faster" : is_slower(trial) ? "slower" : "none";
  json.update({{"pass_ns", trial.pass_ns},
               {"host_ns", trial.host_ns},
               {"speedup", trial.speedup},
               {"low", trial.low},
               {"high", trial.high},
               {"verified", trial.verified},
               {"change", trial.verified ? Json(change) : Json()},
               {"samples", trial.samples},
               {"setup_ns", trial.setup_ns},
               {"pays_after_passes", or_null(trial.pays_after_passes)},
               {"latency_ns", or_null(trial.latency_ns)},
               {"urgent_jobs", trial.urgent_jobs > 1 ? Json(trial.urgent_jobs) : Json()},
               {"occupancy", or_null(trial.occupancy)},
               {"counters", counter_values_json(trial.counters)},
               {"predicted_speedup", or_null(trial.predicted_speedup)}});
  return json;
}

std::string render_json(const Report& report) {
  const Window* window = report.windows.empty() ? nullptr : &report.windows.front();
  Json json = json_document("dispatchprobe.report/1");
  json["source"] = source_json(report.provenance);
  json["machine"] = json_of(report.machine);
  json["totals"] = json_of(report.totals);
  json["phases"] = array_of(report.phases, phase_json);
  json["steps"] = report.steps ? steps_json(*report.steps) : Json();
  json["window"] = window ? window_json(*window) : Json();
  json["ledger"] = window ? array_of(window->ledger, ledger_entry_json) : Json::array();
  json["findings"] = objects_of(report.findings);
  json["all_fixes_ns"] = or_null(report.all_fixes_ns);
  json["warnings"] = report.warnings;
  json["trials"] = objects_of(report.trials);
  json["twin"] = report.twin ? twin_json(*report.twin) : Json();
  json["start_up"] = text_or_null(report.start_up);
  json["gaps"] = window ? gaps_json(report.gaps) : Json();
  json["overlap"] = window ? overlap_json(report.overlap) : Json();
  json["communication"] = report.communication ? communication_json(*report.communication) : Json();
  json["top_kernels"] = array_of(report.top_kernels, top_kernel_json);
  json["top_copies"] = array_of(report.top_copies, top_entry_json);
  json["top_ranges"] = array_of(report.top_ranges, top_entry_json);
  json["fusion_candidates"] = array_of(report.fusion_candidates, top_entry_json);
  json["ranges"] = array_of(report.ranges, range_json);
  json["system"] = array_of(report.system, system_json);
  json["counters"] = report.counters ? counters_json(*report.counters) : Json();
  json["memory"] = array_of(report.memory, memory_json);
  json["windows"] = array_of(report.windows, window_json);
  json["ranks"] = array_of(report.ranks, rank_json);
  return json_text(json);
}

}  // namespace dispatchprobe::report
