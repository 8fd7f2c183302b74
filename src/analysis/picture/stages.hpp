#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/picture/canvas.hpp"
#include "analysis/rules/subject.hpp"

// The steps of picture_of.
namespace dispatchprobe::analysis {

// A stretch of one stream or else of one thread.
struct Spot {
  Span span;
  Index stream = no_index;
  Index thread = no_index;
};

// Picture::Exhibit, before there are lanes.
struct Example {
  std::string code;
  Span span;
  std::optional<Spot> blocker;
  std::optional<Spot> subject;
};

// For each finding that has a time in its evidence, or calls.
std::vector<Example> examples_of(const Subject& subject, const Report& report);

// By the trace's indices; no_index for those that are not drawn.
struct LaneIndex {
  std::vector<Index> of_stream;
  std::vector<Index> of_thread;
};

// Every stream and thread that an example is in gets a lane.
LaneIndex draw_recording(const Subject& subject, const std::vector<Example>& examples, Canvas& canvas);

// Draws the window after the best strategy, and returns that strategy. Empty, with nothing drawn, where none gains.
std::string draw_after(const Subject& subject, const Report& report, const LaneIndex& recorded, Canvas& canvas);

// Where each iteration begins, and then the window's end. Work that does not repeat is one iteration.
std::vector<Nanos> iteration_bounds(const Graph& graph);

// These draw a lane with a bar at the start of each recorded iteration: as long as the iteration is between the given
// bounds, which `how` names, or as long as the trial's pass.
void draw_iterations(const Graph& graph, const std::vector<Nanos>& bounds, const char* how, bool after, Canvas& canvas);
void draw_untraced(const Graph& graph, const Trial& trial, bool after, Canvas& canvas);

std::string stream_label(const Graph& graph, Index stream);

std::vector<Picture::Flame> flames_of(const Subject& subject);
std::vector<Picture::OccupancyCurve> occupancy_curves(const Subject& subject);

}  // namespace dispatchprobe::analysis
