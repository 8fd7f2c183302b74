#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/graph/graph.hpp"
#include "model/picture.hpp"

namespace dispatchprobe::analysis {

// Together these keep a page with two pictures under 10 MiB.
inline constexpr std::size_t most_marks = 160'000;
inline constexpr std::size_t most_name_bytes = 512 * kibibyte;

std::string clipped_name(std::string name);  // ends with … where it was too long

// Collects a picture's lanes. Whenever they outgrow most_marks it merges more coarsely, so its memory is bounded too.
class Canvas {
 public:
  // What lies in the `detailed` spans is never merged to save room.
  Canvas(const Graph& graph, std::vector<Span> detailed);

  Index add_lane(Picture::LaneKind kind, std::string label, bool after = false);

  // A lane takes its marks in order of start. They are clipped to the window.
  void draw(Index lane, Span span, Picture::Ink ink, NameId name = no_name, bool critical = false);
  void draw_wait(Index lane, Span span, NameId name);

  NameId intern(const std::string& text);
  NameId recorded_name(NameId in_trace);
  NameId operation_name(const Operation& operation);

  void note_omission(std::string sentence) { omissions_.push_back(std::move(sentence)); }

  // Moves the lanes and their names into the picture.
  void finish(Picture& picture);

 private:
  void append(Picture::Row& row, Picture::Mark mark);
  void coarsen();
  void keep_used_names(Picture& picture);

  const Graph& graph_;
  Coverage detailed_;
  std::vector<Picture::Lane> lanes_;
  std::size_t marks_ = 0;
  std::size_t kept_apart_ = 0;
  std::size_t too_deep_ = 0;
  Nanos grain_ = 0;
  std::vector<std::string> omissions_;
  std::unordered_map<std::string, NameId> ids_{{"", no_name}};
  std::vector<NameId> recorded_ids_;  // these two by the trace's NameId, and no_name until asked for
  std::vector<NameId> kernel_ids_;
};

}  // namespace dispatchprobe::analysis
