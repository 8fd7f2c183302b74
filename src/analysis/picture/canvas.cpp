#include "analysis/picture/canvas.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t most_rows_in_lane = 8;
constexpr std::size_t most_kept_apart = most_marks / 2;

void absorb_mark(Picture::Mark& mark, const Picture::Mark& next) {
  mark.filled += std::min(next.filled, Span{mark.end, next.end}.length());
  mark.end = std::max(mark.end, next.end);
  mark.count += next.count;
  if (next.longest <= mark.longest) return;
  mark.longest = next.longest;
  mark.name = next.name;
  mark.ink = next.ink;
  mark.critical = next.critical;
}

bool fits_in_grain(const Picture::Mark& mark, const Picture::Mark& next, Nanos grain) {
  return grain > 0 && !mark.kept_apart && !next.kept_apart && next.end - mark.start <= grain;
}

template <typename Visit>
void for_each_row(std::vector<Picture::Lane>& lanes, Visit visit) {
  for (Picture::Lane& lane : lanes) {
    for (Picture::Row& row : lane.rows) visit(row);
    visit(lane.waits);
  }
}

Picture::Mark mark_of(Span span, Picture::Ink ink, NameId name, bool critical) {
  return {span.start, span.end, span.length(), span.length(), 1, name, ink, critical};
}

}  // namespace

std::string clipped_name(std::string name) {
  constexpr std::size_t longest_name = 160;
  if (name.size() <= longest_name) return name;
  std::size_t end = longest_name;
  while (end > 0 && (static_cast<unsigned char>(name[end]) & 0xC0U) == 0x80) --end;
  name.resize(end);
  return name + "…";
}

Canvas::Canvas(const Graph& graph, std::vector<Span> detailed)
    : graph_(graph), recorded_ids_(graph.trace.names.size()), kernel_ids_(graph.trace.names.size()) {
  std::ranges::sort(detailed, {}, &Span::start);
  for (const Span span : detailed) detailed_.add(span);
}

Index Canvas::add_lane(Picture::LaneKind kind, std::string label, bool after) {
  lanes_.push_back({.kind = kind, .label = std::move(label), .after = after});
  return static_cast<Index>(lanes_.size() - 1);
}

void Canvas::draw(Index lane, Span span, Picture::Ink ink, NameId name, bool critical) {
  if (!span.meets(graph_.window.span)) return;
  span = span.within(graph_.window.span);
  std::vector<Picture::Row>& rows = lanes_[lane].rows;
  auto row = std::ranges::find_if(rows, [&](const Picture::Row& each) { return each.back().end <= span.start; });
  if (row == rows.end() && rows.size() < most_rows_in_lane) row = rows.emplace(rows.end());
  if (row != rows.end()) {
    append(*row, mark_of(span, ink, name, critical));
  } else if (ink == Picture::Ink::range) {
    ++too_deep_;
  } else {
    append(rows.back(), mark_of(span, ink, name, critical));
  }
}

void Canvas::draw_wait(Index lane, Span span, NameId name) {
  span = span.within(graph_.window.span);
  if (span.length() > 0) append(lanes_[lane].waits, mark_of(span, Picture::Ink::blocked, name, false));
}

void Canvas::append(Picture::Row& row, Picture::Mark mark) {
  mark.kept_apart = kept_apart_ < most_kept_apart && detailed_.within({mark.start, mark.end + 1}) > 0;
  if (!row.empty() && (mark.start < row.back().end || fits_in_grain(row.back(), mark, grain_))) {
    absorb_mark(row.back(), mark);
    return;
  }
  row.push_back(mark);
  kept_apart_ += mark.kept_apart ? 1 : 0;
  if (++marks_ > most_marks) coarsen();
}

void Canvas::coarsen() {
  const Nanos length = graph_.window.span.length();
  while (marks_ > most_marks * 7 / 8 && grain_ <= length) {
    grain_ = std::max(2 * grain_, 1 + length / static_cast<Nanos>(most_marks));
    marks_ = 0;
    for_each_row(lanes_, [&](Picture::Row& row) {
      Picture::Row merged;
      for (const Picture::Mark& mark : row) {
        if (!merged.empty() && fits_in_grain(merged.back(), mark, grain_)) {
          absorb_mark(merged.back(), mark);
        } else {
          merged.push_back(mark);
        }
      }
      row = std::move(merged);
      marks_ += row.size();
    });
  }
}

NameId Canvas::intern(const std::string& text) {
  return ids_.try_emplace(clipped_name(text), static_cast<NameId>(ids_.size())).first->second;
}

NameId Canvas::recorded_name(NameId in_trace) {
  NameId& id = recorded_ids_[in_trace];
  if (id == no_name) id = intern(graph_.trace.names[in_trace]);
  return id;
}

NameId Canvas::operation_name(const Operation& operation) {
  if (operation.whole_graph) return intern("graph");
  if (operation.kind != OperationKind::kernel) {
    const char* what = operation.kind == OperationKind::memset           ? "memset"
                       : operation.direction == CopyDirection::to_device ? "upload"
                       : operation.direction == CopyDirection::to_host   ? "download"
                                                                         : "copy";
    return intern(fmt::format("{}{}{}", is_pageable(operation) ? "pageable " : "", what,
                              operation.bytes == no_bytes ? "" : " of " + format_size(operation.bytes)));
  }
  NameId& id = kernel_ids_[operation.name];
  if (id == no_name) id = intern(short_name(graph_.trace.names[operation.name]));
  return id;
}

// Where there are too many, the marks that are kept apart get theirs first.
void Canvas::keep_used_names(Picture& picture) {
  std::vector<const std::string*> texts(ids_.size());
  for (const auto& [text, id] : ids_) texts[id] = &text;
  std::vector<NameId> kept(texts.size(), no_name);
  picture.names = {""};
  std::size_t bytes = 0;
  for (const bool apart : {true, false}) {
    for_each_row(lanes_, [&](Picture::Row& row) {
      for (Picture::Mark& mark : row) {
        if (mark.kept_apart != apart || mark.name == no_name) continue;
        if (kept[mark.name] == no_name) bytes += texts[mark.name]->size();
        if (kept[mark.name] == no_name && bytes <= most_name_bytes) {
          kept[mark.name] = static_cast<NameId>(picture.names.size());
          picture.names.push_back(*texts[mark.name]);
        }
        mark.name = kept[mark.name];
      }
    });
  }
  if (bytes > most_name_bytes) note_omission("There are too many different names, so some things are drawn with none.");
}

void Canvas::finish(Picture& picture) {
  keep_used_names(picture);
  if (too_deep_ > 0) {
    note_omission(fmt::format("{} nested more than {} deep, and left out.",
                              counted(too_deep_, "range is", "ranges are"), most_rows_in_lane));
  }
  picture.lanes = std::move(lanes_);
  picture.grain = grain_;
  picture.omissions = std::move(omissions_);
}

}  // namespace dispatchprobe::analysis
