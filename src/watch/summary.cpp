#include "watch/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "watch/sample_json.hpp"

namespace dispatchprobe::watch {
namespace {

constexpr std::int64_t most_chart_points = 400;

void halve_charts(Summary& summary) {
  summary.chart_step *= 2;
  for (auto& [key, subject] : summary.subjects) {
    for (FigureSummary& figure : subject.figures) {
      for (const auto& [place, mean] : std::exchange(figure.chart, {})) figure.chart[place / 2].add(mean);
    }
  }
}

report::Json subject_json(const SubjectSummary* summary) {
  const Subject& subject = summary->subject;
  report::Json figures = report::Json::object();
  for (std::size_t place = 0; place < subject.figures.size(); ++place) {
    const FigureKind& kind = *subject.figures[place].kind;
    figures[std::string(kind.field)] = {{"mean", figure_json(summary->figures[place].mean.value(), kind.quantity)},
                                        {"peak", figure_json(summary->figures[place].peak, kind.quantity)}};
  }
  const auto reading_json = [&](const ReadingSummary& reading) {
    return report::Json{{"code", reading.latest.code},
                        {"share", figure_json(reading.ns / summary->ns, Quantity::share)},
                        {"text", reading.latest.text}};
  };
  return {{"kind", name_of(subject.kind)},
          {"id", report::text_or_null(subject.id)},
          {"name", report::text_or_null(subject.name)},
          {"figures", figures},
          {"readings", report::array_of(commonest_readings(*summary), reading_json)}};
}

}  // namespace

void Summary::add(const Sample& sample) {
  if (samples++ == 0) std::tie(node, first, last) = std::tie(sample.machine.node, sample.time, sample.time);
  if (sample.machine.node != node) {
    throw BadInput(
        fmt::format("these samples are of two machines, '{}' and '{}'. Give those of one.", node, sample.machine.node));
  }
  first = std::min(first, sample.time);
  last = std::max(last, sample.time);
  while ((last - first) / chart_step >= most_chart_points) halve_charts(*this);
  const auto weight = static_cast<double>(std::max<Nanos>(sample.interval, 1));
  ns += weight;
  notes.insert(sample.notes.begin(), sample.notes.end());

  for (const Subject& subject : subjects_of(sample)) {
    SubjectSummary& summary = subjects[subject.key];
    summary.subject = subject;
    summary.ns += weight;
    summary.figures.resize(subject.figures.size());
    for (std::size_t place = 0; place < subject.figures.size(); ++place) {
      const Figure value = subject.figures[place].value;
      if (!value) continue;
      FigureSummary& figure = summary.figures[place];
      figure.mean.add({*value * weight, weight});
      figure.chart[sample.time / chart_step].add({*value * weight, weight});
      figure.peak = std::max(figure.peak, value);
    }
    if (subject.reading.code.empty()) continue;
    ReadingSummary& reading = summary.readings[subject.reading.code];
    reading = {subject.reading, reading.ns + weight};
  }
}

std::vector<const SubjectSummary*> Summary::in_order() const {
  std::multimap<std::pair<SubjectKind, double>, const SubjectSummary*> ranked;
  for (const auto& [key, summary] : subjects) {
    const Subject& subject = summary.subject;
    const double rank = subject.kind == SubjectKind::gpu ? std::stod(subject.id) : -summary.figures.front().mean.sum;
    ranked.emplace(std::pair(subject.kind, rank), &summary);
  }
  std::vector<const SubjectSummary*> ordered;
  ordered.reserve(ranked.size());
  for (const auto& [rank, summary] : ranked) ordered.push_back(summary);
  return ordered;
}

std::vector<ReadingSummary> commonest_readings(const SubjectSummary& gpu) {
  std::vector<ReadingSummary> readings;
  for (const auto& [code, reading] : gpu.readings)
    readings.insert(std::ranges::upper_bound(readings, reading.ns, std::greater(), &ReadingSummary::ns), reading);
  return readings;
}

std::string render_json(const Summary& summary) {
  report::Json json = report::json_document("dispatchprobe.watch-summary/1");
  json["node"] = report::text_or_null(summary.node);
  json["samples"] = summary.samples;
  json["first"] = format_sample_time(summary.first);
  json["last"] = format_sample_time(summary.last);
  json["subjects"] = report::array_of(summary.in_order(), subject_json);
  json["notes"] = summary.notes;
  json["warnings"] = summary.warnings;
  return report::json_text(json);
}

}  // namespace dispatchprobe::watch
