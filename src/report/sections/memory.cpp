#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/figures.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

std::string memory_sparkline(const MemoryFigure& figure) {
  std::string line;
  for (std::size_t point = 1; point < figure.series.size(); point += 2) {
    const std::int64_t most = std::max(figure.series[point - 1].second, figure.series[point].second);
    line += bar_of_height(share_of(std::max<std::int64_t>(most, 0), figure.peak_bytes));
  }
  return line;
}

std::string format_change(std::int64_t bytes) {
  return (bytes > 0 ? "+" : "") + format_signed_size(static_cast<double>(bytes));
}

// "main (train.py:77) › load (data.py:12), in step › forward"
std::string describe_holder(const Holding& holding, std::size_t depth) {
  const auto innermost = [&](const std::vector<std::string>& path) {
    return std::vector(path.end() - static_cast<std::ptrdiff_t>(std::min(path.size(), depth)), path.end());
  };
  return joined({joined(innermost(holding.chain), " › "),
                 holding.ranges.empty() ? "" : "in " + joined(innermost(holding.ranges), " › ")},
                ", ");
}

void add_holdings(Document& document, const std::string& heading, const std::vector<Holding>& holdings, bool changes) {
  constexpr double least_share = 0.01;
  const std::size_t most_rows = document.style.details ? 10 : 5;
  std::map<std::string, std::int64_t> by_holder;
  std::int64_t moved = 0;
  for (const Holding& holding : holdings) {
    by_holder[describe_holder(holding, document.style.details ? 4 : 2)] += holding.bytes;
    moved += std::abs(holding.bytes);
  }
  if (by_holder.size() == by_holder.count("")) return;
  std::vector<std::pair<std::string, std::int64_t>> rows(by_holder.begin(), by_holder.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return std::abs(row.second); });
  Table table{{{"", Align::right}, {heading, Align::prose}}};
  for (const auto& [holder, bytes] : rows) {
    if (table.rows.size() == most_rows || share_of(std::abs(bytes), moved) < least_share) break;
    table.rows.push_back({changes ? format_change(bytes) : format_signed_size(static_cast<double>(bytes)),
                          holder.empty() ? Piece("elsewhere, or not known", Tone::faint) : Piece(holder)});
  }
  document.add_table(std::move(table));
}

// PyTorch's own profiler reports each tensor. Any other tracer sees only its allocator.
void add_allocator_note(Document& document, const Provenance& provenance) {
  if (provenance.framework.empty() || provenance.framework == "numba" || is_frameworks_own(provenance.tracer)) return;
  Paragraph note{Role::note,
                 {"The framework's allocator keeps GPU memory for reuse, so only the line that made it grow "
                  "shows here.",
                  Tone::faint}};
  if (provenance.framework == "pytorch") {
    note.body.text += " To see each tensor, put these around a few steps:";
    note.code = {"torch.cuda.memory._record_memory_history()", "torch.cuda.memory._dump_snapshot(\"memory.pickle\")"};
  }
  document.add(std::move(note));
}

}  // namespace

std::string format_signed_size(double bytes) {
  return (bytes < 0 ? "-" : "") + format_size(static_cast<std::uint64_t>(std::min(std::abs(bytes), 1e18)));
}

void add_memory(Document& document, const Report& report) {
  const bool grows = std::ranges::count(report.findings, Area::memory, &Finding::area) > 0;
  const bool lists = report.provenance.lists_memory || document.style.details;
  if (report.memory.empty() || (!lists && !grows)) return;
  document.open("Memory");
  Table table{{{"Memory"},
               {"peak", Align::right},
               {"at", Align::right},
               {"analysed part", Align::right},
               {time_unit(report), Align::right},
               {"over the recording"}}};
  for (const MemoryFigure& figure : report.memory) {
    table.rows.push_back({name_of(figure.space),
                          format_signed_size(static_cast<double>(figure.peak_bytes)),
                          format_duration(figure.peak_ns),
                          format_change(figure.gained_bytes),
                          figure.growth_bytes ? format_change(*figure.growth_bytes) : "",
                          {memory_sparkline(figure), Tone::accent}});
  }
  document.add_table(std::move(table));
  if (report.memory.front().space == MemorySpace::device) add_allocator_note(document, report.provenance);
  for (const MemoryFigure& figure : lists ? std::span(report.memory) : std::span<const MemoryFigure>()) {
    const std::string kind = capitalized(std::string(name_of(figure.space)));
    add_holdings(document, kind + " memory held at its peak", figure.at_peak, false);
    add_holdings(document, kind + " memory gained in the analysed part", figure.gained, true);
  }
}

}  // namespace dispatchprobe::report
