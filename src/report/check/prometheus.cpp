#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "report/check/check_report.hpp"

namespace dispatchprobe::report {
namespace {

// The format wants each metric's samples together, after its description.
class Gauges {
 public:
  void add(const std::string& name, std::string_view help, const std::vector<std::string>& labels, double value) {
    std::string& lines = by_name_[name];
    if (lines.empty())
      lines = fmt::format("# HELP dispatchprobe_{0} {1}\n# TYPE dispatchprobe_{0} gauge\n", name, help);
    const std::string list = joined(labels, ",");
    lines += fmt::format("dispatchprobe_{}{} {}\n", name, list.empty() ? "" : "{" + list + "}", value);
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, lines] : by_name_) all += lines;
    return all;
  }

 private:
  std::map<std::string, std::string> by_name_;
};

std::string metric_label(std::string_view name, std::string_view value) {
  return fmt::format("{}={}", name, double_quoted(value));
}

std::string gpu_label(std::optional<int> gpu) { return gpu ? metric_label("gpu", std::to_string(*gpu)) : ""; }

// Prometheus wants base units, named in the metric.
std::pair<std::string_view, double> in_base_unit(double value, ProbeUnit unit) {
  switch (unit) {
    case ProbeUnit::ns: return {"_seconds", value / 1e9};
    case ProbeUnit::bytes_per_second: return {"_bytes_per_second", value};
    case ProbeUnit::share:
    case ProbeUnit::factor: return {"_ratio", value};
    case ProbeUnit::megahertz: return {"_hertz", value * 1e6};
    case ProbeUnit::cores: return {"_cores", value};
    case ProbeUnit::count: break;
  }
  return {"", value};
}

}  // namespace

std::string render_prometheus(const CheckResult& result) {
  Gauges gauges;
  const auto add_status = [&](const std::string& name, std::string_view help, std::vector<std::string> labels,
                              CheckStatus status) {
    labels.emplace_back();
    for (const std::string_view each : enum_names(status)) {
      labels.back() = metric_label("status", each);
      gauges.add(name, help, labels, each == name_of(status) ? 1 : 0);
    }
  };
  add_status("check_status", "1 for the status of the last check.", {}, result.status);
  gauges.add("check_timestamp_seconds", "When the last check began.", {}, static_cast<double>(result.time));
  gauges.add("check_duration_seconds", "How long the last check took.", {}, share_of(result.duration_ns, second));
  for (const ProbeResult& probe : result.probes) {
    add_status("probe_status", "1 for each probe's status.", {metric_label("probe", probe.name), gpu_label(probe.gpu)},
               probe.status);
    if (!probe.measured.value) continue;
    const auto [suffix, value] = in_base_unit(*probe.measured.value, probe.unit);
    std::string name = probe.name;
    std::ranges::replace(name, '-', '_');
    gauges.add(name.append(suffix), fmt::format("The figure of the probe {}.", probe.name), {gpu_label(probe.gpu)},
               value);
  }
  for (std::size_t place = 0; place < result.survey.setups.size(); ++place) {
    const Gpu& gpu = result.survey.machine.gpus.at(place);
    const GpuSetup& setup = result.survey.setups[place];
    gauges.add("gpu_info", "What each visible GPU is.",
               {gpu_label(gpu.id), metric_label("name", gpu.name), metric_label("uuid", setup.uuid),
                metric_label("driver", result.survey.machine.driver_version),
                metric_label("driver_model", name_of(setup.driver_model))},
               1);
  }
  return gauges.text();
}

}  // namespace dispatchprobe::report
