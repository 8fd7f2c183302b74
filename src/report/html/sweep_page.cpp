#include <algorithm>

#include "report/html/blocks.hpp"
#include "report/html/html_report.hpp"
#include "report/sweep_report.hpp"

namespace dispatchprobe::report {

std::string render_html(const Sweep& sweep) {
  using namespace html;
  Outline outline = outline_of_text([&](const Style& style) { return render_sweep_text(sweep, style); });
  Document document{.subject = take_paragraph(outline, Tone::faint).text, .plain_text = render_sweep_text(sweep, {})};
  const auto table = take_table(outline, sweep.axes.empty() ? baseline_name : sweep.axes.front().option);
  // The text ends on its conclusion, which a list of the changes may follow.
  std::ranges::reverse(outline.blocks);
  document.verdict = take_paragraph(outline);
  std::ranges::reverse(outline.blocks);
  document.preface = blocks_of(outline);
  document.add("Plots", sweep_blocks(sweep));
  if (table) document.add("Every combination", Json::array({table_block(*table)}));
  return render(document);
}

}  // namespace dispatchprobe::report
