#include "watch/view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "watch/lines.hpp"

namespace dispatchprobe::watch {
namespace {

using report::padded;
using report::Tone;

constexpr std::size_t longest_history = 64;
constexpr std::size_t folded_history = 8;
constexpr std::size_t label_columns = 13;
constexpr std::size_t value_columns = 11;
constexpr std::size_t narrowest_cell = 38;  // two fit in 80 columns

Tone tone_of(const GpuReading& reading) {
  return enum_named<GpuState>(reading.code) ? Tone::bad : reading.command.empty() ? Tone::plain : Tone::caution;
}

Line clipped(const Line& line, const report::Style& style) {
  const report::Page page(style);
  Line shown;
  std::size_t room = style.width;
  for (const report::Piece& piece : line) {
    std::string text = page.spelling_of(piece.text, room);
    if (report::columns_of(text) > room) break;
    room -= report::columns_of(text);
    shown.emplace_back(std::move(text), piece.tone);
  }
  return shown;
}

}  // namespace

void View::add(const Sample& sample) {
  const std::string selected_key = subjects_.empty() ? "" : selected().key;
  subjects_ = subjects_of(sample);
  const auto same = std::ranges::find(subjects_, selected_key, &Subject::key);
  selected_ = same != subjects_.end() ? same - subjects_.begin() : std::min(selected_, subjects_.size() - 1);
  heading_ = fmt::format(" · {} · {} UTC", sample.machine.node, format_sample_time(sample.time).substr(11, 8));
  notes_ = sample.notes;

  decltype(histories_) kept;
  for (const Subject& subject : subjects_) {
    auto& history = kept[subject.key] = std::move(histories_[subject.key]);
    history.resize(subject.figures.size(), std::vector<Figure>(longest_history));
    for (std::size_t figure = 0; figure < history.size(); ++figure) {
      history[figure].erase(history[figure].begin());
      history[figure].push_back(subject.figures[figure].value);
    }
  }
  histories_ = std::move(kept);
}

void View::move_selection(int rows) {
  selected_ = std::clamp<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(selected_) + rows, 0, std::ssize(subjects_) - 1);
}

void View::select_next_process() {
  for (std::size_t step = 1; step <= subjects_.size(); ++step) {
    const std::size_t place = (selected_ + step) % subjects_.size();
    if (subjects_[place].kind != SubjectKind::process) continue;
    selected_ = place;
    return;
  }
}

std::string View::history_of(const Subject& subject, std::size_t figure, std::size_t length) const {
  return sparkline(std::span(histories_.at(subject.key).at(figure)).last(std::min(length, longest_history)),
                   subject.figures[figure].capacity);
}

Line View::folded(const Subject& subject) const {
  const bool is_gpu = subject.kind == SubjectKind::gpu;
  return {"  ",
          {padded(subject.title() + " ", is_gpu ? 0 : 22), Tone::strong},
          {history_of(subject, 0, folded_history), Tone::accent},
          " ",
          is_gpu ? report::Piece(subject.reading.text, tone_of(subject.reading)) : list_figures(subject)};
}

std::vector<Line> View::opened(const Subject& subject, std::size_t width) const {
  std::vector<Line> lines{{{&subject == &selected() ? "▸ " : "  ", Tone::accent},
                           {subject.title(), Tone::strong},
                           {"  " + subject.remark, Tone::faint}}};
  const GpuReading& reading = subject.reading;
  if (!reading.text.empty()) lines.push_back({"    ", {reading.text, tone_of(reading)}});
  if (!reading.command.empty()) lines.push_back({{"    → ", Tone::accent}, reading.command});

  const std::size_t room = std::max(width, narrowest_cell + 2) - 2;
  const std::size_t cells = std::min<std::size_t>(room / narrowest_cell, 3);
  const std::size_t history = room / cells - label_columns - value_columns - 3;
  std::size_t shown = 0;
  for (std::size_t place = 0; place < subject.figures.size(); ++place) {
    const Measured& figure = subject.figures[place];
    if (!figure.is_listed()) continue;
    if (shown++ % cells == 0) lines.push_back({"  "});
    const std::string value = format_figure(figure.value, figure.kind->quantity);
    lines.back().insert(lines.back().end(),
                        {{"  " + padded(figure.kind->label, label_columns), Tone::faint},
                         {fmt::format("{:>{}} ", value, value_columns), figure.value ? Tone::plain : Tone::faint},
                         {history_of(subject, place, history), Tone::accent}});
  }
  return lines;
}

std::vector<Line> View::body(std::size_t width, std::size_t rows) {
  const std::vector<Line> selection = opened(selected(), width);
  std::size_t used = subjects_.size() - 1 + selection.size();
  std::vector<Line> lines;
  std::size_t selection_top = 0;
  for (const Subject& subject : subjects_) {
    std::vector<Line> block = selection;
    if (&subject == &selected()) {
      selection_top = lines.size();
    } else if (block = opened(subject, width); used + block.size() - 1 <= rows) {
      used += block.size() - 1;
    } else {
      block = {folded(subject)};
    }
    lines.insert(lines.end(), block.begin(), block.end());
  }
  const auto past_screen = [&](std::size_t end) { return end - std::min(end, rows); };
  scrolled_ = std::max(scrolled_, past_screen(selection_top + selection.size()));
  scrolled_ = std::min({scrolled_, selection_top, past_screen(lines.size())});
  lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(scrolled_));
  return lines;
}

std::vector<Line> View::lines(const report::Style& style, std::size_t rows) {
  const std::size_t body_rows = rows - std::min(rows, notes_.size() + 2);
  std::vector<Line> all = body(style.width, body_rows);
  const bool has_more = scrolled_ > 0 || all.size() > body_rows;
  all.resize(body_rows);
  all.insert(all.begin(), {{lines_heading, Tone::strong}, {heading_, Tone::faint}});
  for (const std::string& note : notes_) all.push_back({{note, Tone::caution}});
  all.push_back({{"q quit · up, down select · p next process · c capture it", Tone::faint},
                 {has_more ? fmt::format(" · {} of {}", selected_ + 1, subjects_.size()) : "", Tone::faint}});
  all.resize(rows);
  for (Line& line : all) line = clipped(line, style);
  return all;
}

}  // namespace dispatchprobe::watch
