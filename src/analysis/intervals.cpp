#include "analysis/intervals.hpp"

namespace dispatchprobe::analysis {

// The nearest rank, so that one slow step in fifty is the p99.
Percentiles percentiles_of(std::vector<Nanos>& latencies) {
  const auto at = [&](std::size_t percent) {
    const auto place = latencies.begin() + static_cast<std::ptrdiff_t>((latencies.size() * percent + 99) / 100 - 1);
    std::ranges::nth_element(latencies, place);
    return *place;
  };
  return {at(50), at(90), at(99), at(100)};
}

void Coverage::add(Span span) {
  if (span.length() == 0) return;
  if (pieces_.empty() || span.start > (*this)[size() - 1].end) {
    pieces_.push_back({span.start, total() + span.length()});
  } else {
    pieces_.back().total += Span{(*this)[size() - 1].end, span.end}.length();
  }
}

std::size_t Coverage::begun_before(Nanos time) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(pieces_, time, {}, &Piece::start) - pieces_.begin());
}

Nanos Coverage::before(Nanos time) const {
  const std::size_t begun = begun_before(time);
  return begun == 0 ? 0 : covered_by(begun) - Span{time, (*this)[begun - 1].end}.length();
}

Span Coverage::hull_within(Span span) const {
  std::size_t first = begun_before(span.start);
  if (first > 0 && (*this)[first - 1].end > span.start) --first;
  return Span{(*this)[first].start, (*this)[begun_before(span.end) - 1].end}.within(span);
}

Nanos Coverage::gap_before(Nanos time) const {
  const std::size_t begun = begun_before(time);
  return begun == 0 ? 0 : Span{(*this)[begun - 1].end, time}.length();
}

Coverage union_of(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::start);
  Coverage all;
  for (const Span& span : spans) all.add(span);
  return all;
}

}  // namespace dispatchprobe::analysis
