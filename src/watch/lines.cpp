#include "watch/lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "watch/figures.hpp"

namespace dispatchprobe::watch {
namespace {

bool is_resting_device(const Subject& subject) {
  return subject.kind > SubjectKind::machine &&
         std::ranges::none_of(subject.figures, [](const Measured& figure) { return figure.value > 0; });
}

// Prometheus wants base units, named in the metric.
std::pair<std::string, double> in_base_unit(const Measured& figure) {
  const std::string field(figure.kind->field);
  const std::string stem = field.substr(0, field.rfind('_'));
  switch (figure.kind->quantity) {
    case Quantity::share: return {field + "_ratio", *figure.value};
    case Quantity::megahertz: return {stem + "_hertz", *figure.value * 1e6};
    case Quantity::nanoseconds: return {stem + "_seconds", *figure.value / 1e9};
    default: return {field == "process_count" ? "processes" : field, *figure.value};  // _count is for histograms
  }
}

std::string labels_of(const Subject& subject) {
  if (subject.kind == SubjectKind::machine) return "";
  if (subject.kind != SubjectKind::process)
    return fmt::format("{}={}", name_of(subject.kind), double_quoted(subject.id));
  return fmt::format("pid={},name={}", double_quoted(subject.id), double_quoted(subject.name));
}

}  // namespace

std::string LineWriter::text_of(const Sample& sample) {
  report::Page page(style_);
  if (!std::exchange(has_begun_, true)) page.line({lines_heading, " · ", sample.machine.node});
  const std::string time = format_sample_time(sample.time) + "  ";
  for (const std::string& note : sample.notes) {
    if (std::ranges::count(notes_, note) == 0) page.line({time, note});
  }
  notes_ = sample.notes;
  for (const Subject& subject : subjects_of(sample)) {
    if (is_resting_device(subject)) continue;
    const std::string remark = subject.kind == SubjectKind::process ? subject.remark : "";
    page.line({time, joined({subject.title(), remark}, " "), ": ", list_figures(subject)});
    if (subject.kind == SubjectKind::gpu)
      page.line({time, subject.title(), ": ", joined({subject.reading.text, subject.reading.command}, " → ")});
  }
  return page.text();
}

std::string prometheus_text(const Sample& sample) {
  std::map<std::string, std::string> metrics;  // the format wants each one's lines together
  const auto add = [&](const std::string& name, std::string_view help, const std::string& labels, double value) {
    std::string& lines = metrics[name];
    if (lines.empty()) lines = fmt::format("# HELP {0}{1} {2}\n# TYPE {0}{1} gauge\n", metric_prefix, name, help);
    lines += fmt::format("{}{}{} {}\n", metric_prefix, name, labels.empty() ? "" : "{" + labels + "}", value);
  };
  add("timestamp_seconds", "When the sample was taken.", "", share_of(sample.time, second));
  for (const GpuSample& gpu : sample.gpus) {
    add("gpu_info", "What each GPU is, its state and its reading.",
        fmt::format(R"(gpu="{}",uuid={},name={},state="{}",reading="{}")", gpu.index, double_quoted(gpu.uuid),
                    double_quoted(gpu.name), name_of(gpu.state), gpu.reading.code),
        1);
  }
  for (const Subject& subject : subjects_of(sample)) {
    for (const Measured& figure : subject.figures) {
      if (!figure.value) continue;
      const auto [name, value] = in_base_unit(figure);
      add(fmt::format("{}_{}", name_of(subject.kind), name),
          fmt::format("The figure '{}' of the {}.", figure.kind->label, name_of(subject.kind)), labels_of(subject),
          value);
    }
  }
  std::string text;
  for (const auto& [name, lines] : metrics) text += lines;
  return text;
}

}  // namespace dispatchprobe::watch
