#include "base/utc.hpp"
#include "preflight/wording.hpp"
#include "report/check/check_report.hpp"
#include "report/check/fleet_report.hpp"
#include "report/html/document.hpp"
#include "report/html/html_report.hpp"

namespace dispatchprobe::report {
namespace html {
namespace {

// Each of these text reports opens with its verdict.
template <typename Result>
std::pair<Document, Outline> open_document(const Result& result, const std::string& subject) {
  Outline outline = outline_of_text([&](const Style& style) { return render_text(result, style); });
  Document document{.subject = subject, .verdict = take_paragraph(outline), .plain_text = render_text(result, {})};
  return {std::move(document), std::move(outline)};
}

Json ratio_gauge(std::optional<double> value, std::optional<double> usual, Tone tone) {
  if (!value || !(usual > 0)) return nullptr;
  const double ratio = *value / *usual;
  return gauge(ratio, ratio, ratio, tone);
}

Json baseline_blocks(const CheckResult& result) {
  Table table{{{"Probe"}, {}, {"now", Align::right}, {"baseline", Align::right}}};
  Json gauges = Json::array();
  for (const ProbeResult& probe : result.probes) {
    if (!probe.baseline) continue;
    const Piece status = status_piece(probe.status);
    table.rows.push_back(
        {probe_label(probe.name, probe.gpu), status, shown_value(probe), format_value(*probe.baseline, probe.unit)});
    gauges.push_back(ratio_gauge(probe.measured.value, probe.baseline, status.tone));
  }
  return gauges.empty() ? Json::array() : Json::array({table_block(table, "now over baseline", gauges)});
}

}  // namespace
}  // namespace html

std::string render_html(const CheckResult& result) {
  using namespace html;
  auto [document, outline] =
      open_document(result, "Pre-flight check · " + result.node + " · " + format_utc(result.time));
  if (!result.error.empty()) document.preface.push_back(paragraph_block({result.error, Tone::bad}));
  document.add("Probes", blocks_of(outline));
  document.add("Against the baseline", baseline_blocks(result));
  return render(document);
}

std::string render_html(const Fleet& fleet) {
  using namespace html;
  auto [document, outline] = open_document(fleet, "Fleet review");
  if (const auto table = take_table(outline, "Outlier")) {
    const auto gauge_of = [](const FleetOutlier& one) { return ratio_gauge(one.value, one.norm.median, Tone::bad); };
    document.add("Outliers", Json::array({table_block(*table, "over the median", array_of(fleet.outliers, gauge_of))}));
  }
  if (const auto table = take_table(outline, "")) document.add("Troubles", Json::array({table_block(*table)}));
  document.add("Groups of like hardware", blocks_of(outline));
  return render(document);
}

std::string render_html(const CheckComparison& comparison) {
  using namespace html;
  auto [document, outline] = open_document(comparison, comparison.files[0] + " → " + comparison.files[1]);
  if (const auto table = take_table(outline, "Probe")) {
    const auto gauge_of = [](const ProbePair& pair) {
      if (!pair.before || !pair.after) return Json();
      const Tone tone = pair.change == ProbeChange::better  ? Tone::good
                        : pair.change == ProbeChange::worse ? Tone::bad
                                                            : Tone::faint;
      return ratio_gauge(pair.after->measured.value, pair.before->measured.value, tone);
    };
    document.add("Probes",
                 Json::array({table_block(*table, "after over before", array_of(comparison.probes, gauge_of))}));
  }
  document.preface = blocks_of(outline);
  return render(document);
}

}  // namespace dispatchprobe::report
