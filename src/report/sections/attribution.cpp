#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/clock_reasons.hpp"
#include "report/figures.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

std::string describe_site(const Site& site, bool details) {
  const std::string file = details ? site.file : site.file.substr(site.file.find_last_of("/\\") + 1);
  if (site.function == "<module>") return fmt::format("{}:{}", file, site.line);
  return site.line == 0 ? site.function : fmt::format("{} ({}:{})", site.function, file, site.line);
}

// "a 70%, b 20%", or just "a" where it is nearly all.
template <typename Part, typename Describe>
std::string describe_shares(const std::vector<Part>& parts, Describe describe) {
  constexpr double nearly_all = 0.95;
  std::vector<std::string> texts;
  texts.reserve(parts.size());
  for (const Part& part : parts)
    texts.push_back(joined({describe(part), part.share < nearly_all ? format_percent(part.share) : ""}, " "));
  return joined(texts, ", ");
}

// Each Python line is a paragraph, over its source. Native sites share one, and beside Python's are only a detail.
std::vector<Paragraph> paragraphs_of_sites(const std::vector<Site>& sites, bool full_paths, bool details) {
  constexpr double least_brief_share = 0.15;
  const auto describe = [&](const Site& site) { return describe_site(site, full_paths); };
  std::vector<Paragraph> paragraphs;
  std::vector<Site> native;
  for (const Site& site : sites) {
    if (!site.python) {
      native.push_back(site);
    } else if (details || paragraphs.empty() || site.share >= least_brief_share) {
      std::string text = describe_shares(std::vector{site}, describe);
      const std::string called = site.callee.substr(site.callee.rfind('.') + 1) + "(";
      const bool is_a_wrapper = site.callee.find("<locals>") != std::string::npos;
      if (!site.callee.empty() && !is_a_wrapper && site.source.find(called) == std::string::npos)
        text += ", in " + site.callee;
      paragraphs.push_back({Role::site, text});
      if (!site.source.empty()) paragraphs.back().code = {site.source};
    }
  }
  if (details || paragraphs.empty()) paragraphs.push_back({Role::site, describe_shares(native, describe)});
  return paragraphs;
}

// From 0 to the series' highest value.
std::string sparkline(const SystemFigure& figure) {
  constexpr std::size_t most_cells = 30;
  if (figure.metric == Metric::gpu_clock_reasons) return "";
  double highest = 0;
  for (const auto& [time, value] : figure.series) highest = std::max(highest, value);
  const std::size_t cells = std::min(figure.series.size(), most_cells);
  std::string line;
  for (std::size_t cell = 0; cell < cells; ++cell)
    line += bar_of_height(highest > 0 ? figure.series[cell * figure.series.size() / cells].second / highest : 0);
  return line;
}

}  // namespace

std::pair<const char*, std::string> describe_reading(Metric metric, double value) {
  const std::string share = format_percent(std::clamp(value, 0.0, 1.0));
  const std::string size = format_signed_size(value);
  switch (metric) {
    case Metric::process_cpu: return {"process: cores busy", fmt::format("{:.1f}", value)};
    case Metric::process_cpu_wait: return {"process: waiting for a core", share};
    case Metric::process_memory: return {"process: memory", size};
    case Metric::process_disk_read: return {"process: disk reads", size + "/s"};
    case Metric::process_disk_write: return {"process: disk writes", size + "/s"};
    case Metric::machine_cpu: return {"machine: cores busy", share};
    case Metric::machine_memory_available: return {"machine: memory available", size};
    case Metric::machine_disk_read: return {"machine: disk reads", size + "/s"};
    case Metric::machine_disk_write: return {"machine: disk writes", size + "/s"};
    case Metric::gpu_utilization: return {"GPU: utilization", share};
    case Metric::gpu_memory_used: return {"GPU: memory used", size};
    case Metric::gpu_sm_clock: return {"GPU: SM clock", fmt::format("{:.0f} MHz", value)};
    case Metric::gpu_memory_clock: return {"GPU: memory clock", fmt::format("{:.0f} MHz", value)};
    case Metric::gpu_power: return {"GPU: power", fmt::format("{:.0f} W", value)};
    case Metric::gpu_memory_allocated: return {"GPU: allocated in the capture", size};
    case Metric::gpu_clock_reasons: break;
  }
  const std::string reasons = describe_clock_reasons(value);
  return {"GPU: clocks held down by", reasons.empty() ? "nothing" : reasons};
}

std::vector<Paragraph> attribution_of(const Document& document, const Finding& finding) {
  // A page is passed around, so it names source files without their folders.
  const bool details = document.style.details && !document.is_page();
  std::vector<Paragraph> remarks;
  if (finding.level == Level::problem || document.style.details) {
    remarks = paragraphs_of_sites(finding.sites, details, document.style.details);
    // The summary names a lone range already.
    if (finding.ranges.size() > 1 || (!finding.ranges.empty() && finding.ranges.front().path.size() > 1)) {
      const auto describe = [&](const RangeShare& range) {
        constexpr std::ptrdiff_t brief_depth = 3;
        const auto shown =
            details ? range.path.begin() : range.path.end() - std::min(std::ssize(range.path), brief_depth);
        return joined({shown, range.path.end()}, " › ");
      };
      remarks.push_back({Role::range, describe_shares(finding.ranges, describe)});
    }
  }
  for (const std::string& sentence : finding.context) remarks.push_back(sentence_with_code(Role::note, sentence));
  return remarks;
}

void add_ranges(Document& document, const Report& report) {
  constexpr std::size_t brief_rows = 6;
  const bool details = document.style.details;
  // Another profiler's operators fill a screen, and a lone range repeats the window.
  if (!details && (is_frameworks_own(report.provenance.tracer) || report.ranges.size() < 2)) return;
  const auto weight_of = [](const RangeEntry& range) { return range.gpu_ns + range.idle_ns; };
  std::vector<Nanos> weights(report.ranges.size());
  std::ranges::transform(report.ranges, weights.begin(), weight_of);
  std::ranges::sort(weights, std::greater());
  const Nanos least = details || weights.size() <= brief_rows ? 0 : weights[brief_rows] + 1;

  const Nanos window = length_of(report.windows.front());
  Table table{{{"By range", Align::name},
               {"count", Align::right},
               {"host", Align::right},
               {"GPU work", Align::right},
               {"GPU idle", Align::right},
               {"p50", Align::right},
               {"p90", Align::right},
               {"p99", Align::right},
               {"max", Align::right},
               {""}}};
  for (const RangeEntry& range : report.ranges) {
    if (weight_of(range) < least) continue;
    const Percentiles& latency = range.latency;
    const bool timed = latency.max_ns > 0 && (details || report.mode != Mode::passes);
    const auto time = [&](Nanos ns) { return timed ? format_duration(ns) : ""; };
    table.depths.push_back(range.depth);
    table.rows.push_back(
        {range.name,
         format_count(range.count),
         format_percent(share_of(range.host_ns, window)),
         format_percent(share_of(range.gpu_ns, window)),
         format_percent(share_of(range.idle_ns, window)),
         time(latency.p50_ns),
         details ? time(latency.p90_ns) : "",
         time(latency.p99_ns),
         time(latency.max_ns),
         {details || range.findings.empty() ? joined(range.findings, ", ") : range.findings.front(), Tone::caution}});
  }
  document.add_table(std::move(table));
  // A step is timed from when the GPU comes to it, and its range from when the host does.
  const auto is_queued_step = [&](const RangeEntry& range) {
    return range.count == report.steps->all.size() && range.latency.p50_ns > scaled(report.steps->latency.p50_ns, 1.1);
  };
  if (report.steps && report.windows.front().marked && std::ranges::any_of(report.ranges, is_queued_step))
    document.add(Role::plain, "The host runs ahead, so a range's times include waiting behind the step before it.");
}

void add_system(Document& document, const Report& report) {
  if (!document.style.details) return;
  document.open();
  Table table{{{"System"}, {"mean, analysed part", Align::right}, {"over the recording"}}};
  for (const SystemFigure& figure : report.system) {
    if (figure.metric == Metric::gpu_memory_allocated) continue;  // the table of memory has its peak
    const auto [label, value] = describe_reading(figure.metric, figure.in_window.value_or(0));
    table.rows.push_back({label, figure.in_window ? value : "", {sparkline(figure), Tone::accent}});
  }
  document.add_table(std::move(table));
}

}  // namespace dispatchprobe::report
