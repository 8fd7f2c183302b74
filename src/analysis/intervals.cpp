#include "analysis/intervals.hpp"

namespace dispatchprobe::analysis {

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
