#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "base/statistics.hpp"
#include "base/units.hpp"
#include "model/steps.hpp"

namespace dispatchprobe::analysis {

struct Span {
  Nanos start = 0;
  Nanos end = 0;

  Nanos length() const { return std::max<Nanos>(0, end - start); }
  Nanos clamp(Nanos time) const { return std::max(start, std::min(time, end)); }
  // The part inside `outer`. It is never reversed, even where this span is.
  Span within(Span outer) const { return {outer.clamp(start), outer.clamp(std::max(start, end))}; }
  // A span of no length meets those that hold its instant.
  bool meets(Span other) const {
    return (start < other.end && end > other.start) || (start >= other.start && std::max(start, end) <= other.end);
  }
};

template <typename Record>
Span span_of(const Record& record) {
  return {record.start, record.end};
}

// Reorders the latencies, which must not be empty.
Percentiles percentiles_of(std::vector<Nanos>& latencies);

// A union of spans, which must be added in order of start.
class Coverage {
 public:
  void reserve(std::size_t spans) { pieces_.reserve(spans); }
  void add(Span span);

  Nanos total() const { return covered_by(size()); }
  Nanos within(Span span) const { return span.length() == 0 ? 0 : before(span.end) - before(span.start); }
  // From the first covered instant in the span to the last. The span must have one.
  Span hull_within(Span span) const;
  // How long nothing had been covered when a span began at this time; 0 for the first.
  Nanos gap_before(Nanos time) const;

  // Its separate pieces, in order.
  std::size_t size() const { return pieces_.size(); }
  Span operator[](std::size_t piece) const {
    return {pieces_[piece].start, pieces_[piece].start + covered_by(piece + 1) - covered_by(piece)};
  }

 private:
  struct Piece {
    Nanos start = 0;
    Nanos total = 0;  // up to its end
  };
  Nanos covered_by(std::size_t count) const { return count == 0 ? 0 : pieces_[count - 1].total; }
  std::size_t begun_before(Nanos time) const;
  Nanos before(Nanos time) const;

  std::vector<Piece> pieces_;
};

Coverage union_of(std::vector<Span> spans);  // in any order

// The length of such a union, for when its parts are not needed.
class CoveredTime {
 public:
  void add(Span span) {
    total_ += Span{std::max(span.start, until_), span.end}.length();
    until_ = std::max(until_, span.end);
  }
  Nanos total() const { return total_; }

 private:
  Nanos total_ = 0;
  Nanos until_ = std::numeric_limits<Nanos>::min();
};

}  // namespace dispatchprobe::analysis
