#pragma once

#include <string>
#include <vector>

#include "analysis/options.hpp"
#include "base/error.hpp"
#include "model/plan.hpp"

// A plan that issues what a recorded program did, when it did. It knows timing, not data.
namespace dispatchprobe::twin {

struct Twin {
  Plan plan;                    // with the tracer's cost taken out, as far as it is known
  Plan as_recorded;             // the same steps, with that cost left in
  Nanos recorded_ns = 0;        // what those steps took in the recording
  Nanos tracer_ns = 0;          // the difference between the two plans' times, over all threads and streams
  std::int64_t iterations = 1;  // several where one is too short to time, or leaves streams out
  bool tracer_known = false;
  bool stalls_in_calls = false;  // much of its host work stands for CUDA calls, which no loader could make ahead
  bool loops = false;            // the program goes on to its next iteration without a wait of ours
  bool recurs = false;           // it does this work again, so a graph could pay
  bool own_kernels = false;      // most are the user's to change
  bool of_jax = false;
  bool queues_unknown = false;     // work waited in hardware queues, and the connection settings were not recorded
  int device = 0;                  // of the recording
  std::vector<std::string> names;  // of the kernels, by tag
  std::vector<std::string> notes;  // sentences on what it leaves out or stands in for
};

// The message is a clause, and then the next step.
struct NoTwin : BadInput {
  using BadInput::BadInput;
};

enum class Extent { one_iteration, enough_to_time };

// Of a typical iteration of the window that the analysis describes. Throws NoTwin.
Twin make_twin(const Trace& trace, const analysis::Options& options, Extent extent);

// Scales down what this GPU could not launch, and notes it.
void fit_to_gpu(Twin& twin, const Gpu& gpu);

}  // namespace dispatchprobe::twin
