#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "model/check_result.hpp"
#include "model/plan.hpp"
#include "model/trial.hpp"

// What the command and its workers say to each other. Both are the same binary, so the encoding needs no version.
namespace dispatchprobe::measure::message {

// Answered by a Survey, without making a context.
struct Describe {};

// Answered by Started, or by Declined.
struct Start {
  int device = 0;
  bool may_take_exclusive_gpu = false;  // only one of our workers can have a GPU that takes one process
  std::string recording;                // if set, CUPTI records to this file
};

// Verifies the plan and makes it ready. Answered by Loaded, or by Declined. Plans are numbered from 0 as they load.
struct Load {
  Plan plan;
  std::string name;
  std::uint64_t expected_checksum = 0;
};

// One timed pass of each, in this order. Answered by Timed.
struct Time {
  std::vector<std::uint32_t> plans;
};

// Times a plan as the body of a loop, with no verification. Answered by Looped, or by Declined.
struct Loop {
  Plan plan;
  std::uint32_t turns = 0;
};

// Frees every plan and buffer. Answered by Done.
struct Unload {};

// Runs the passes and ends the worker's part of the recording. Answered by Done.
struct Record {
  Plan plan;
  std::uint32_t passes = 0;
};

// Takes one of `check`'s measurements, after Describe. Answered by a Measurement.
struct Measure {
  std::string probe;
  int device = 0;
  bool same_direction = false;
};

using Request = std::variant<Describe, Measure, Start, Load, Time, Loop, Unload, Record>;

struct Started {
  Machine machine;
  std::uint64_t free_device_bytes = 0;
};

struct Loaded {
  bool verified = false;
  Nanos setup_ns = 0;
  std::optional<double> occupancy;
};

struct Timed {
  std::vector<PassTimes> passes;
};

struct Looped {
  std::vector<PassTimes> turns;
  Nanos setup_ns = 0;
};

struct Done {};

// It cannot be done here, but nothing is wrong.
struct Declined {
  std::string reason;
  bool gpu_is_exclusive = false;
};

struct Failed {
  ExitCode code = ExitCode::run_failed;
  std::string message;
};

using Reply = std::variant<Started, Loaded, Timed, Looped, Done, Declined, Failed, Survey, Measurement>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);
Request decode_request(const std::string& bytes);
Reply decode_reply(const std::string& bytes);

}  // namespace dispatchprobe::measure::message
