#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/replay/predictor.hpp"

// The little that must be kept of each rank to compare it with the others.
namespace dispatchprobe::analysis {

// Communication in a window.
struct Exposure {
  Nanos total_ns = 0;
  Nanos exposed_ns = 0;         // with no other kernel running on the device
  Nanos in_compute_stream = 0;  // of that, in a stream that also runs other kernels
  Index worst = no_index;       // the task with the most exposed time
};

Exposure exposure_of(const Graph& graph);

// A GPU's work other than communication. Single precision, as each collective of each rank has one.
struct Effort {
  float kernel_ns = 0;
  float copy_ns = 0;
  float kernels = 0;
  float blocks = 0;

  void add(const Effort& more) {
    kernel_ns += more.kernel_ns;
    copy_ns += more.copy_ns;
    kernels += more.kernels;
    blocks += more.blocks;
  }
};

// One rank's kernel of a collective, on that rank's clock.
struct Collective {
  Span span;
  Nanos exposed_ns = 0;
  std::size_t series = 0;  // a hash of its group, kernel and stream: ranks run those of one series in the same order
  Effort before;           // begun since the collective before it
};

// One process's work on one device.
struct Participant {
  std::string name;
  std::optional<int> rank;
  std::size_t file = 0;
  Scope scope;
  std::int64_t process = 0;
  std::vector<Nanos> boundaries;  // of its window's steps, and its end; a window without steps is one step
  Nanos working_time = 0;
  bool paced = false;
  // By replay, the share of its exposed communication that lengthens the window. It is small where the host is the
  // limit and the GPU would only have idled. Absent where the replay is not trusted.
  std::optional<double> felt;
  std::vector<Collective> collectives;  // of the whole recording, by start

  Span window() const { return {boundaries.front(), boundaries.back()}; }
};

// Nothing where the window has no communication.
std::optional<Participant> participant_of(const Graph& graph, const Predictor& predictor);

}  // namespace dispatchprobe::analysis
