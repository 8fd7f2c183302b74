#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "report/figures.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

// What one character of a lane shows.
enum class Mark { idle, blocked, kernel, partly_idle, copy, memset };

struct Glyph {
  const char* symbol;
  const char* meaning;
  Tone tone;
};

const Glyph& glyph_of(Mark mark) {
  static constexpr std::array<Glyph, 6> glyphs{{{" ", "", Tone::plain},
                                                {"·", "ready, but blocked", Tone::caution},
                                                {"█", "kernel", Tone::good},
                                                {"▃", "partly idle", Tone::good},
                                                {"▸", "copy", Tone::accent},
                                                {"▪", "memset", Tone::accent}}};
  return glyphs.at(static_cast<std::size_t>(mark));
}

// What lies in one character's time.
struct Coverage {
  std::array<double, 4> shares{};  // by SpanKind
  std::array<int, 4> middles{};    // spans whose middle is here

  double share(SpanKind kind) const { return shares.at(static_cast<std::size_t>(kind)); }
  int centred(SpanKind kind) const { return middles.at(static_cast<std::size_t>(kind)); }
  double busy() const { return share(SpanKind::kernel) + share(SpanKind::copy) + share(SpanKind::memset); }
};

std::vector<Coverage> cover(const Timeline& timeline, const Timeline::Lane& lane, std::size_t cells) {
  std::vector<Coverage> row(cells);
  const auto width = static_cast<double>(cells);
  const auto place = [&](Nanos time) {
    return std::clamp(width * share_of(time - timeline.start_ns, timeline.end_ns - timeline.start_ns), 0.0, width);
  };
  for (const Timeline::Span& span : lane.spans) {
    const auto kind = static_cast<std::size_t>(span.kind);
    const double from = place(span.start_ns);
    const double to = place(span.end_ns);
    for (auto cell = static_cast<std::size_t>(from); cell < cells && static_cast<double>(cell) < to; ++cell) {
      row[cell].shares.at(kind) +=
          std::min(to, static_cast<double>(cell + 1)) - std::max(from, static_cast<double>(cell));
    }
    ++row[std::min(static_cast<std::size_t>((from + to) / 2), cells - 1)].middles.at(kind);
  }
  return row;
}

// Operations are often far shorter than a character, yet their order is the point: while they are few, each shows.
bool are_few(const std::vector<Coverage>& row, SpanKind kind) {
  std::size_t count = 0;
  for (const Coverage& cell : row) count += static_cast<std::size_t>(cell.centred(kind));
  return 4 * count <= row.size();
}

Mark mark_for(const Coverage& cell, bool few_copies, bool few_kernels) {
  if (few_copies && cell.centred(SpanKind::copy) > 0) return Mark::copy;
  if (few_kernels && cell.centred(SpanKind::kernel) > 0) return Mark::kernel;
  if (cell.share(SpanKind::memset) > 0 && cell.share(SpanKind::memset) == cell.busy()) return Mark::memset;
  if (cell.share(SpanKind::blocked) > cell.busy()) return Mark::blocked;
  const bool crowded = !few_copies || !few_kernels;
  if (crowded && cell.busy() > 0 && cell.busy() < 0.9) return Mark::partly_idle;
  if (cell.busy() < 0.5) return Mark::idle;
  if (2 * cell.share(SpanKind::kernel) >= cell.busy()) return Mark::kernel;
  return cell.share(SpanKind::copy) >= cell.share(SpanKind::memset) ? Mark::copy : Mark::memset;
}

std::vector<Piece> drawn(const std::vector<Coverage>& row, std::set<Mark>& used) {
  const bool few_copies = are_few(row, SpanKind::copy);
  const bool few_kernels = are_few(row, SpanKind::kernel);
  std::vector<Piece> pieces;
  for (const Coverage& cell : row) {
    const Mark mark = mark_for(cell, few_copies, few_kernels);
    const Glyph& glyph = glyph_of(mark);
    used.insert(mark);
    if (pieces.empty() || pieces.back().tone != glyph.tone) pieces.emplace_back("", glyph.tone);
    pieces.back().text += mark == Mark::partly_idle ? bar_of_height((8 * cell.busy() - 1) / 7) : glyph.symbol;
  }
  return pieces;
}

}  // namespace

void add_sketch(Document& document, const Timeline& timeline) {
  if (document.is_page() || timeline.lanes.empty() || timeline.end_ns <= timeline.start_ns) return;
  const std::size_t longest_label = std::min<std::size_t>(20, document.style.width / 4);
  std::size_t label_width = 0;
  for (const Timeline::Lane& lane : timeline.lanes) label_width = std::max(label_width, columns_of(lane.label));
  label_width = std::min(label_width, longest_label);
  const std::size_t margin = label_width + 4;
  const std::size_t cells = std::max(document.style.width, 2 * margin) - margin;

  const Page page(document.style);
  Drawing drawing;
  std::set<Mark> used;
  for (const Timeline::Lane& lane : timeline.lanes) {
    std::vector<Piece> pieces = drawn(cover(timeline, lane, cells), used);
    pieces.insert(pieces.begin(), padded(page.spelling_of(lane.label, label_width), margin - 2));
    drawing.lines.push_back(std::move(pieces));
  }
  used.erase(Mark::idle);
  std::vector<std::string> key{format_duration(timeline.end_ns - timeline.start_ns) + " as traced"};
  for (const Mark mark : used) key.push_back(joined({glyph_of(mark).symbol, glyph_of(mark).meaning}, " "));
  if (timeline.lanes_left_out > 0) key.push_back("and " + counted(timeline.lanes_left_out, "more stream"));
  const std::string legend = joined(key, "   ");
  const bool fits_below_lanes = columns_of(legend) <= cells;
  if (fits_below_lanes) drawing.lines.push_back({padded("", margin - 2), {legend, Tone::faint}});
  document.add_block(std::move(drawing));
  if (!fits_below_lanes) document.add(Role::note, {joined(key, ", "), Tone::faint});
}

}  // namespace dispatchprobe::report
