#include "analysis/intervals.hpp"

namespace dispatchprobe::analysis {

void Coverage::add(Span span) {
  if (span.length() == 0) return;
  if (spans_.empty() || span.start > spans_.back().end) {
    totals_.push_back(total() + span.length());
    spans_.push_back(span);
  } else if (span.end > spans_.back().end) {
    totals_.back() += span.end - spans_.back().end;
    spans_.back().end = span.end;
  }
}

Nanos Coverage::before(Nanos time) const {
  const auto begun =
      static_cast<std::size_t>(std::ranges::upper_bound(spans_, time, {}, &Span::start) - spans_.begin());
  return begun == 0 ? 0 : totals_[begun - 1] - Span{time, spans_[begun - 1].end}.length();
}

Nanos Coverage::gap_before(Nanos time) const {
  const auto next = std::ranges::lower_bound(spans_, time, {}, &Span::start);
  return next == spans_.begin() ? 0 : Span{std::prev(next)->end, time}.length();
}

Nanos quantile(std::span<Nanos> values, double fraction) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace dispatchprobe::analysis
