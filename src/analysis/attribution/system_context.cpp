#include <algorithm>

#include "analysis/attribution/attribution.hpp"
#include "analysis/rules/phrases.hpp"
#include "base/clock_reasons.hpp"

namespace dispatchprobe::analysis {
namespace {

// Below these, waiting for a core is ordinary scheduling, and disk traffic may be logs or the recording itself.
constexpr double starved_share = 0.2;
constexpr double notable_process_disk_rate = 10.0 * mebibyte;
constexpr double notable_machine_disk_rate = 50.0 * mebibyte;

bool is_of_gpu(Metric metric) { return metric >= Metric::gpu_utilization; }

std::vector<Reading> readings_of(const Subject& subject, Metric metric) {
  const Scope scope = subject.graph.window.scope;
  std::vector<Reading> readings;
  std::ranges::copy_if(subject.trace.readings, std::back_inserter(readings), [&](const Reading& reading) {
    return reading.metric == metric && reading.process == scope.process &&
           (!is_of_gpu(metric) || reading.device == scope.device);
  });
  // This one is stored only when it changes, and holds until the next.
  for (std::size_t index = 0; metric == Metric::gpu_memory_allocated && index < readings.size(); ++index) {
    readings[index].end =
        index + 1 < readings.size() ? readings[index + 1].start : std::max(readings[index].end, subject.window.end_ns);
  }
  return readings;
}

// Each reading counts by the time that `weight` gives it. Nothing where none counts.
template <typename Weight>
std::optional<double> combined(std::span<const Reading> readings, Weight weight) {
  double sum = 0;
  double total = 0;
  std::uint64_t mask = 0;
  for (const Reading& reading : readings) {
    const auto time = static_cast<double>(weight(reading));
    sum += reading.value * time;
    total += time;
    if (time > 0) mask |= clock_reasons_in(reading.value);
  }
  if (total == 0) return std::nullopt;
  return readings.front().metric == Metric::gpu_clock_reasons ? static_cast<double>(mask) : sum / total;
}

std::optional<double> in_window(const Subject& subject, std::span<const Reading> readings) {
  return combined(readings,
                  [&](const Reading& reading) { return span_of(reading).within(subject.graph.window.span).length(); });
}

std::vector<std::pair<Nanos, double>> series_of(std::span<const Reading> readings) {
  constexpr std::size_t most_points = 60;
  const std::size_t stride = (readings.size() + most_points - 1) / most_points;
  std::vector<std::pair<Nanos, double>> series;
  for (std::size_t first = 0; first < readings.size(); first += stride) {
    const auto group = readings.subspan(first, std::min(stride, readings.size() - first));
    series.emplace_back(group.back().end, *combined(group, [](const Reading&) { return 1; }));
  }
  return series;
}

std::string format_rate(double bytes_per_second) {
  return format_size(static_cast<std::uint64_t>(std::min(bytes_per_second, 1e18))) + "/s";
}

}  // namespace

std::vector<SystemFigure> system_figures(const Subject& subject) {
  std::vector<SystemFigure> figures;
  for (std::size_t number = 0; number < enum_names(Metric{}).size(); ++number) {
    const auto metric = static_cast<Metric>(number);
    const std::vector<Reading> readings = readings_of(subject, metric);
    if (readings.empty()) continue;
    figures.push_back({.metric = metric, .in_window = in_window(subject, readings), .series = series_of(readings)});
    if (is_of_gpu(metric)) figures.back().device = subject.window.device;
  }
  return figures;
}

std::vector<std::string> host_context(const Subject& subject, const Blames& blames) {
  Coverage blamed;
  for (const Blame& blame : blames) blamed.add(blame.span);
  const auto meanwhile = [&](Metric metric) {
    return combined(readings_of(subject, metric), [&](const Reading& reading) {
      // One that lies mostly before a short window tells of start-up.
      const Span span = span_of(reading);
      return span.within(subject.graph.window.span).length() * 2 < span.length() ? 0 : blamed.within(span);
    });
  };
  // Another process's reading cannot slow a launch.
  const bool blames_host_work = std::ranges::count(blames, no_index, &Blame::call) > 0;
  std::vector<std::string> context;
  if (const auto waiting = meanwhile(Metric::process_cpu_wait); waiting >= starved_share) {
    const auto busy = meanwhile(Metric::machine_cpu);
    context.push_back(fmt::format(
        "The process was starved of CPU: a submitting thread waited for a core {} of the time{}. Give it "
        "more cores, or run less beside it.",
        format_percent(std::min(*waiting, 1.0)),
        busy ? fmt::format(", with the machine's cores {} busy", format_percent(std::min(*busy, 1.0))) : ""));
  }
  if (const auto rate = meanwhile(Metric::process_disk_read); rate >= notable_process_disk_rate) {
    context.push_back(fmt::format("The process was reading from disk, at {}.", format_rate(*rate)));
  } else if (const auto all = meanwhile(Metric::machine_disk_read);
             blames_host_work && all >= notable_machine_disk_rate) {
    context.push_back(
        fmt::format("Other processes, perhaps its data loaders, were reading from disk at {}.", format_rate(*all)));
  }
  if (const auto rate = meanwhile(Metric::process_disk_write); rate >= notable_machine_disk_rate) {
    context.push_back(fmt::format("The process was writing to disk, at {}.", format_rate(*rate)));
  }
  return context;
}

std::vector<std::string> gpu_context(const Subject& subject) {
  constexpr double notable_share = 0.25;  // a busy GPU touches its power cap now and then
  std::vector<Reading> readings = readings_of(subject, Metric::gpu_clock_reasons);
  const std::string reasons = describe_clock_reasons(in_window(subject, readings).value_or(0));
  for (Reading& reading : readings) {
    reading = {
        .start = reading.start, .end = reading.end, .value = describe_clock_reasons(reading.value).empty() ? 0.0 : 1.0};
  }
  const auto held = in_window(subject, readings);
  if (held < notable_share) return {};
  return {fmt::format("For {} of the window the GPU's clocks were held down by {}, which lengthens kernels.",
                      format_percent(*held), reasons)};
}

}  // namespace dispatchprobe::analysis
