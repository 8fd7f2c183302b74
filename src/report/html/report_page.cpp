#include <fmt/core.h>

#include <algorithm>

#include "report/diff_report.hpp"
#include "report/figures.hpp"
#include "report/html/blocks.hpp"
#include "report/html/html_report.hpp"
#include "report/text/sections.hpp"
#include "report/text_report.hpp"

namespace dispatchprobe::report {
namespace html {
namespace {

using Section = void (*)(Page&, const Report&);

Json written(const Report& report, std::initializer_list<Section> sections) {
  return blocks_of(outline_of_page([&](Page& page) {
    for (const Section write : sections) write(page, report);
  }));
}

Json finding_card(const Report& report, const Finding& finding, std::size_t side) {
  // In brief, so that a page that is passed around names source files without their folders.
  Outline attribution;
  Page brief({.outline = &attribution});
  write_attribution(brief, finding);
  return {{"type", "finding"},
          {"code", finding.code},
          {"level", name_of(finding.level)},
          {"area", area_name(finding.area)},
          {"headline", finding.headline},
          {"summary", finding.summary},
          {"attribution", blocks_of(attribution)},
          {"obstacles", finding.obstacles},
          {"strategy", finding.strategy},
          {"advice", finding.advice},
          {"gain", describe_gain(report, finding)},
          {"exhibit", exhibit_of(report, finding, side)}};
}

// The cards, then the text report's lines on the areas with no finding, and on all fixes together.
Json finding_blocks(const Report& report) {
  if (report.windows.empty()) return Json::array();
  Json blocks = array_of(report.findings, [&](const Finding& finding) { return finding_card(report, finding, 0); });
  Outline areas = outline_of_page([&](Page& page) { write_areas(page, report); });
  std::erase_if(areas.blocks, [](const auto& block) {
    const auto* paragraph = std::get_if<Outline::Paragraph>(&block);
    const bool has_label =
        paragraph != nullptr && !paragraph->lead.empty() && paragraph->lead.front().tone == Tone::strong;
    return !has_label || paragraph->body.text.empty();
  });
  append(blocks, blocks_of(areas));
  append(blocks, written(report, {write_driver_model}));
  return blocks;
}

Json trial_blocks(const Report& report) {
  const auto gauge_of = [&](const std::vector<Piece>& row) {
    const auto trial = std::ranges::find(report.trials, row.front().text, trial_name);
    if (trial == report.trials.end() || !trial->verified) return Json();
    const Tone tone = is_faster(*trial) ? Tone::good : is_slower(*trial) ? Tone::caution : Tone::faint;
    return gauge(trial->speedup, trial->low, trial->high, tone);
  };
  const Outline outline = outline_of_page([&](Page& page) { write_trials(page, report); });
  Json blocks = blocks_of(outline);
  for (std::size_t place = 0; place < blocks.size(); ++place) {
    if (const auto* table = std::get_if<Table>(&outline.blocks[place]))
      blocks[place] = table_block(*table, "speed-up", array_of(table->rows, gauge_of));
  }
  return blocks;
}

Json window_blocks(const Report& report) {
  Json blocks = Json::array({paragraph_block(describe_window(report), {margin_label("Window")})});
  if (!report.start_up.empty()) blocks.push_back(paragraph_block(report.start_up, {margin_label("Start-up")}));
  for (const Area area : {Area::launch_gaps, Area::copy_engines, Area::occupancy})
    blocks.push_back(paragraph_block(area_figures(report, area), {margin_label(area_name(area))}));
  append(blocks, written(report, {write_top_tables, write_ranges}));
  return blocks;
}

// The problems of the earlier recording that are gone, then all that the later one shows.
Json compared_findings(const Comparison& comparison, const Report& before, const Report& after) {
  Json cards = Json::array();
  const auto add = [&](const Report& report, const Finding& finding, std::size_t side) {
    const auto change = std::ranges::find(comparison.findings, finding.code, &FindingChange::code);
    if (change == comparison.findings.end()) return;
    if (side == 0 && (change->fate != Fate::fixed || finding.level != Level::problem)) return;
    cards.push_back(finding_card(report, finding, side));
    cards.back()["fate"] = name_of(change->fate);
  };
  for (const Finding& finding : before.findings) add(before, finding, 0);
  for (const Finding& finding : after.findings) add(after, finding, 1);
  return cards;
}

}  // namespace
}  // namespace html

std::string render_html(const Report& report) {
  using namespace html;
  Outline whole = outline_of_text([&](const Style& style) { return render_text(report, style); });
  Outline verdict = outline_of_page([&](Page& page) { write_verdict(page, report); });
  Document document{.subject = take_paragraph(whole, Tone::faint).text,
                    .verdict = take_paragraph(verdict, Tone::strong),
                    .plain_text = render_text(report, {})};
  document.preface = blocks_of(verdict);
  append(document.preface, blocks_of(take_warnings(whole)));
  document.add("Findings", finding_blocks(report));
  document.add(report.ranks.empty() ? "Processes and GPUs" : "Ranks", written(report, {write_ranks}));
  document.add("Where the time goes", ledger_blocks({{report}}));
  document.add("Trials", trial_blocks(report));
  document.add("Timeline", timeline_blocks({{report}}));
  document.add("Flame graph", flame_blocks(report));
  document.add("Occupancy by block size", occupancy_blocks(report));
  if (!report.windows.empty()) {
    document.add("System", system_blocks(report));
    document.add("Every figure", window_blocks(report), true);
  }
  return render(document);
}

std::string render_html(const Comparison& comparison, const Report& before, const Report& after) {
  using namespace html;
  Outline outline = outline_of_text([&](const Style& style) { return render_text(comparison, style); });
  Document document{.subject = take_paragraph(outline, Tone::faint).text,
                    .verdict = take_paragraph(outline, Tone::strong),
                    .plain_text = render_text(comparison, {})};
  document.preface = blocks_of(take_warnings(outline));
  const std::vector<Shown> sides{{before, "Before"}, {after, "After"}};
  Json findings = compared_findings(comparison, before, after);
  if (const auto table = take_table(outline, "Findings")) findings.push_back(table_block(*table));
  Json ledger = ledger_blocks(sides);
  if (const auto table = take_table(outline, "Critical path")) ledger.push_back(table_block(*table));
  document.add("Findings", std::move(findings));
  document.add("Where the time goes", std::move(ledger));
  document.add("Timeline", timeline_blocks(sides));
  document.add("Work and machine", blocks_of(outline));
  return render(document);
}

}  // namespace dispatchprobe::report
