#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "model/text.hpp"
#include "report/figures.hpp"
#include "report/text/sections.hpp"

namespace dispatchprobe::report {
namespace {

// What one character of a lane shows.
enum class Mark { idle, blocked, kernel, some_kernels, copy, memset };

struct Glyph {
  const char* symbol;
  const char* meaning;
  Tone tone;
};

const Glyph& glyph_of(Mark mark) {
  static constexpr std::array<Glyph, 6> glyphs{{{" ", "", Tone::plain},
                                                {"·", "ready, but blocked", Tone::caution},
                                                {"█", "kernel", Tone::good},
                                                {"░", "kernels and gaps", Tone::good},
                                                {"▸", "copy", Tone::accent},
                                                {"▪", "memset", Tone::accent}}};
  return glyphs.at(static_cast<std::size_t>(mark));
}

// The share of a character's time that each kind of span takes.
struct Coverage {
  std::array<double, 4> shares{};
  int kernels = 0;

  double& operator[](SpanKind kind) { return shares.at(static_cast<std::size_t>(kind)); }
};

std::vector<Coverage> cover(const Timeline& timeline, const Timeline::Lane& lane, std::size_t cells) {
  std::vector<Coverage> row(cells);
  const auto width = static_cast<double>(cells);
  const auto place = [&](Nanos time) {
    return std::clamp(width * share_of(time - timeline.start_ns, timeline.end_ns - timeline.start_ns), 0.0, width);
  };
  for (const Timeline::Span& span : lane.spans) {
    const double from = place(span.start_ns);
    const double to = place(span.end_ns);
    for (auto cell = static_cast<std::size_t>(from); cell < cells && static_cast<double>(cell) < to; ++cell) {
      row[cell][span.kind] += std::min(to, static_cast<double>(cell + 1)) - std::max(from, static_cast<double>(cell));
      if (span.kind == SpanKind::kernel) ++row[cell].kernels;
    }
  }
  return row;
}

// Copies are often far shorter than a character, yet their order is the point: they show unless they are in a crowd.
Mark mark_for(Coverage cell) {
  constexpr int crowd = 3;
  const double kernels = cell[SpanKind::kernel];
  const double transfers = cell[SpanKind::copy] + cell[SpanKind::memset];
  if (transfers > 0 && (cell.kernels < crowd || transfers > kernels)) {
    return cell[SpanKind::copy] > 0 ? Mark::copy : Mark::memset;
  }
  if (cell[SpanKind::blocked] > kernels) return Mark::blocked;
  if (kernels == 0) return Mark::idle;
  return kernels >= (cell.kernels < crowd ? 0.5 : 0.8) ? Mark::kernel : Mark::some_kernels;
}

std::vector<Piece> drawn(const std::vector<Coverage>& row, std::set<Mark>& used) {
  std::vector<Piece> pieces;
  for (const Coverage& cell : row) {
    const Mark mark = mark_for(cell);
    used.insert(mark);
    if (pieces.empty() || pieces.back().tone != glyph_of(mark).tone) pieces.emplace_back("", glyph_of(mark).tone);
    pieces.back().text += glyph_of(mark).symbol;
  }
  return pieces;
}

}  // namespace

void write_timeline(Page& page, const Timeline& timeline) {
  if (timeline.lanes.empty() || timeline.end_ns <= timeline.start_ns) return;
  constexpr std::size_t longest_label = 20;
  std::size_t label_width = 0;
  for (const Timeline::Lane& lane : timeline.lanes) label_width = std::max(label_width, columns_of(lane.label));
  label_width = std::min(label_width, longest_label);
  const std::size_t margin = label_width + 4;
  const std::size_t cells = std::max(page.style().width, 2 * margin) - margin;

  page.gap();
  std::set<Mark> used;
  for (const Timeline::Lane& lane : timeline.lanes) {
    std::vector<Piece> pieces = drawn(cover(timeline, lane, cells), used);
    pieces.insert(pieces.begin(), padded("  " + shortened(lane.label, label_width), margin));
    page.line(pieces);
  }
  used.erase(Mark::idle);
  std::vector<std::string> key{format_duration(timeline.end_ns - timeline.start_ns) + " as traced"};
  for (const Mark mark : used) key.push_back(joined({glyph_of(mark).symbol, glyph_of(mark).meaning}, " "));
  if (timeline.lanes_left_out > 0) key.push_back("and " + counted(timeline.lanes_left_out, "more stream"));
  const std::string legend = padded("", margin) + joined(key, "   ");
  if (columns_of(legend) <= page.style().width) {
    page.line({{legend, Tone::faint}});
  } else {
    page.paragraph({joined(key, "; "), Tone::faint}, "  ");
  }
}

}  // namespace dispatchprobe::report
