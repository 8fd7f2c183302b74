#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/figures.hpp"
#include "report/html/graphics.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report::html {
namespace {

// In the order of Picture::Ink.
Json ink_table() {
  Json inks = Json::array();
  for (const std::string_view cause : enum_names(Cause{}))
    inks.push_back({{"name", cause}, {"meaning", meaning_of(*enum_named<Cause>(cause))}});
  for (const auto& [name, meaning] :
       {std::pair("blocked", "it was ready, but had to wait"), std::pair("call", "a CUDA call on the host"),
        std::pair("range", "a named range on the host"), std::pair("iteration", "how long it takes")})
    inks.push_back({{"name", name}, {"meaning", meaning}});
  return inks;
}

// Flat, and with each start counted from the last end, which keeps the numbers short. web/src/marks.js reads it.
Json packed_row(const Picture::Row& row) {
  constexpr int critical_bit = 32;
  constexpr int merged_bit = 64;
  std::vector<std::int64_t> numbers;
  Nanos last_end = 0;
  for (const Picture::Mark& mark : row) {
    const Nanos length = mark.end - mark.start;
    const int style =
        static_cast<int>(mark.ink) + (mark.critical ? critical_bit : 0) + (mark.count > 1 ? merged_bit : 0);
    numbers.insert(numbers.end(), {mark.start - last_end, length, style, mark.name});
    if (mark.count > 1) numbers.insert(numbers.end(), {mark.count, std::llround(100 * share_of(mark.filled, length))});
    last_end = mark.end;
  }
  return numbers;
}

std::string after_heading(const Picture& picture) {
  const bool replayed = std::ranges::any_of(
      picture.lanes, [](const Picture::Lane& lane) { return lane.after && lane.kind == Picture::LaneKind::stream; });
  return fmt::format("After {}: {}", picture.strategy,
                     replayed ? "predicted from the recording" : "timed, but not traced");
}

Json picture_json(const Shown& side, Nanos origin) {
  const Picture& picture = *side.report.picture;
  const Window& window = side.report.windows.front();
  const std::string before = !side.name.empty()         ? side.name
                             : picture.strategy.empty() ? "As recorded"
                                                        : "Before: as recorded";
  const std::string after = after_heading(picture);
  Json lanes = Json::array();
  for (const Picture::Lane& lane : picture.lanes) {
    if (lane.after && !side.name.empty()) break;  // they come last, and the other side is the true after
    lanes.push_back({{"group", lane.after ? after : before},
                     {"kind", name_of(lane.kind)},
                     {"label", lane.label},
                     {"rows", array_of(lane.rows, packed_row)},
                     {"waits", packed_row(lane.waits)}});
  }
  return {{"origin", origin},
          {"window", {window.start_ns, window.end_ns}},
          {"focus", {picture.focus_start, picture.focus_end}},
          {"names", picture.names},
          {"lanes", std::move(lanes)}};
}

void note_what_is_merged(Document& document, const Shown& side) {
  const Picture& picture = *side.report.picture;
  std::uint64_t things = 0;
  std::uint64_t marks = 0;
  for (const Picture::Lane& lane : picture.lanes) {
    if (lane.after && !side.name.empty()) break;
    for (const Picture::Row& row : lane.rows) {
      for (const Picture::Mark& mark : row) {
        things += mark.count > 1 ? mark.count : 0;
        marks += mark.count > 1 ? 1 : 0;
      }
    }
  }
  std::vector<std::string> notes = picture.omissions;
  if (marks > 0 && picture.grain > 0) {
    notes.push_back(fmt::format(
        "To keep the page small, {} bars are merged into {}: neighbours that fit within {} are one bar, with the "
        "colour and name of the longest. A typical step and the findings' evidence keep their detail. For another "
        "part in "
        "full, analyze it with --from and --to.",
        format_count(things), format_count(marks), format_duration(picture.grain)));
  } else if (marks > 0) {
    notes.push_back(fmt::format("{} bars overlap too deeply for their lanes, and are merged into {}.",
                                format_count(things), format_count(marks)));
  }
  for (const std::string& note : notes) document.add(Role::note, {joined({side.name, note}, ". "), Tone::faint});
}

void add_clickable_steps(Document& document, const Report& report) {
  constexpr std::size_t most_cells = 400;  // three pixels each, on a wide page
  if (!report.steps || report.steps->all.size() < 2) return;
  const StepFigures& steps = *report.steps;
  const auto cell_json = [&](std::size_t at) {
    const TimedStep& step = steps.all[at];
    const auto slow = std::ranges::find(steps.slow, static_cast<std::int64_t>(at), &SlowStep::index);
    const std::string label =
        joined({fmt::format("{} {}: {}", step_noun(report), at, format_duration(step.ns)), step.slow ? "slow" : "",
                slow == steps.slow.end() ? "" : std::string(meaning_of(slow->cause)),
                slow == steps.slow.end() ? "" : slow->blocker},
               " · ");
    return Json{{"start", step.start_ns}, {"ns", step.ns}, {"slow", step.slow}, {"label", label}};
  };
  const std::string caption =
      fmt::format("{}, {} slow. {}Click one to see it.", count_steps(report, std::ssize(steps.all)),
                  format_count(static_cast<std::uint64_t>(std::ranges::count(steps.all, true, &TimedStep::slow))),
                  steps.all.size() > most_cells ? "Each bar is the worst of its neighbours. " : "");
  add_graphic(
      document,
      {{"type", "steps"}, {"caption", caption}, {"cells", array_of(steps_in_cells(steps, most_cells), cell_json)}});
}

}  // namespace

void add_timeline(Document& document, const std::vector<Shown>& sides) {
  if (std::ranges::any_of(sides, [](const Shown& side) { return !side.report.picture; })) return;
  // Two recordings have different clocks, so each is counted from the start of a typical step.
  const auto picture_of = [&](const Shown& side) {
    return picture_json(side, sides.size() > 1 ? side.report.picture->focus_start : 0);
  };
  document.open("Timeline");
  if (sides.size() == 1) add_clickable_steps(document, sides.front().report);
  add_graphic(document, {{"type", "timeline"}, {"inks", ink_table()}, {"pictures", array_of(sides, picture_of)}});
  if (sides.size() > 1) {
    document.add(Role::note, {"Both count from the start of a typical step, or from that of the example shown. A side "
                              "without the finding shows a typical step beside it.",
                              Tone::faint});
  } else if (!sides.front().report.picture->strategy.empty()) {
    document.add(Role::note, {"Each step after the fix begins with the recorded one, so the empty space behind it is "
                              "the gain. Traced and predicted times both include the tracer's cost.",
                              Tone::faint});
  }
  for (const Shown& side : sides) note_what_is_merged(document, side);
}

}  // namespace dispatchprobe::report::html
