#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/utc.hpp"
#include "report/document.hpp"
#include "report/html/graphics.hpp"
#include "watch/summary.hpp"

namespace dispatchprobe::watch {
namespace {

constexpr std::size_t most_of_a_kind = 4;  // of processes, disks and network devices, without --details

std::string format_watched_time(double ns) {
  const double minutes = ns / second / 60;
  if (minutes < 2) return format_duration(std::llround(ns));
  return minutes < 120 ? fmt::format("{:.0f} min", minutes) : fmt::format("{:.1f} h", minutes / 60);
}

// As web/src/format.js knows them.
std::string_view page_unit(Quantity quantity) {
  return spelt("share", "share", "count", "count", "bytes", "bytes/s", "MHz", "W", "ns")
      .at(static_cast<std::size_t>(quantity));
}

std::string chart_in_text(const Summary& summary, const FigureSummary& figure, Figure capacity, std::size_t columns) {
  // With no more columns than half the samples or points, none is empty by an accident of rounding.
  const std::int64_t first = summary.first / summary.chart_step;
  const std::int64_t points = summary.last / summary.chart_step - first + 1;
  const auto width =
      std::min({static_cast<std::int64_t>(columns), static_cast<std::int64_t>(summary.samples + 1) / 2, points});
  std::vector<WeightedMean> means(width);
  for (const auto& [place, mean] : figure.chart) means.at((place - first) * width / points).add(mean);
  std::vector<Figure> values;
  values.reserve(means.size());
  for (const WeightedMean& mean : means) values.push_back(mean.value());
  return sparkline(values, capacity);
}

report::Json plot_of(const Summary& summary, const FigureSummary& figure, const FigureKind& kind) {
  report::Json points = report::Json::array();
  for (const auto& [place, mean] : figure.chart)
    points.push_back({(place - summary.first / summary.chart_step) * summary.chart_step, *mean.value()});
  return report::html::plot_over_time(kind.label, "", page_unit(kind.quantity),
                                      report::Json::array({{{"name", kind.label}, {"points", points}}}));
}

void add_subject(report::Document& document, const Summary& summary, const SubjectSummary& shown) {
  using report::Align;
  const Subject& subject = shown.subject;
  const std::string heading = joined(
      {subject.title(), subject.remark, shown.ns < summary.ns ? "seen for " + format_watched_time(shown.ns) : ""},
      " · ");
  document.open(heading);
  if (!document.is_page()) document.add(report::Role::heading, heading);
  for (const ReadingSummary& reading : commonest_readings(shown)) {
    document.add(report::Role::item, fmt::format("{} of the time, readings like \"{}\"",
                                                 format_percent(reading.ns / shown.ns), reading.latest.text));
  }

  constexpr std::size_t columns_before_chart = 44;
  const std::size_t chart_columns = std::clamp<std::size_t>(document.style.width, 56, 104) - columns_before_chart;
  report::Table table{.columns = {{""}, {"mean", Align::right}, {"peak", Align::right}, {"over time"}}};
  report::Json plots = report::Json::array();
  for (std::size_t place = 0; place < subject.figures.size(); ++place) {
    const FigureSummary& figure = shown.figures[place];
    const auto& [kind, latest, capacity] = subject.figures[place];
    if (!Measured{kind, figure.peak}.is_listed()) continue;
    const bool has_chart = figure.peak && !document.is_page();
    table.rows.push_back(
        {kind->label,
         format_figure(figure.mean.value(), kind->quantity),
         format_figure(figure.peak, kind->quantity),
         {has_chart ? chart_in_text(summary, figure, capacity, chart_columns) : "", report::Tone::accent}});
    if (figure.peak && document.is_page()) plots.push_back(plot_of(summary, figure, *kind));
  }
  document.add_table(std::move(table));
  if (!plots.empty()) report::html::add_graphic(document, {{"type", "plots"}, {"plots", plots}});
}

void add_verdict(report::Document& document, const std::vector<const SubjectSummary*>& subjects) {
  std::vector<std::string> shares;
  for (const SubjectSummary* summary : subjects) {
    const Figure busy = summary->figures.front().mean.value();
    if (summary->subject.kind != SubjectKind::gpu) break;
    if (document.next_step.empty() && !summary->readings.empty())
      document.next_step = commonest_readings(*summary).front().latest.command;
    if (!busy) continue;
    shares.push_back(fmt::format(fmt::runtime(shares.empty() ? "{} was busy {} of the time" : "{} {}"),
                                 summary->subject.title(), format_percent(*busy)));
  }
  document.verdict = {shares.empty() ? "No GPU gave its utilization." : joined(shares, ", ") + ".",
                      report::Tone::strong};
}

}  // namespace

std::string render_text(const Summary& summary, const report::Style& style) {
  report::Document document{.style = style};
  document.subject =
      joined({summary.node, counted(summary.samples, "sample") + " over " + format_watched_time(summary.ns),
              format_utc(summary.first / second) + " to " + format_utc(summary.last / second)},
             " · ");
  const std::vector<const SubjectSummary*> subjects = summary.in_order();
  add_verdict(document, subjects);
  // A page has every figure, but a busy machine can start thousands of processes.
  const std::size_t most = document.is_page() ? 8 * most_of_a_kind : style.details ? subjects.size() : most_of_a_kind;
  std::map<SubjectKind, std::size_t> counts;
  std::size_t left_out = 0;
  for (const SubjectSummary* subject : subjects) {
    const SubjectKind kind = subject->subject.kind;
    if (kind == SubjectKind::gpu || ++counts[kind] <= most) {
      add_subject(document, summary, *subject);
    } else {
      ++left_out;
    }
  }
  document.open();
  if (left_out > 0) {
    document.add(report::Role::plain,
                 fmt::format("Left out: {}. --details and --format json have them.",
                             counted(left_out, "less active process or device", "less active processes and devices")));
  }
  for (const std::string& note : summary.notes) document.add(report::Role::plain, {note, report::Tone::faint});
  for (const std::string& warning : summary.warnings) document.warn(warning);
  return document.text();
}

}  // namespace dispatchprobe::watch
