#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "measure/counters/refusal.hpp"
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

// Makes the plan ready and runs it once. Answered by Loaded, or by Declined.
struct Load {
  Plan plan;
  std::string name;
  std::optional<std::uint64_t> expected_checksum;  // if set, the plan is verified first
};

// One sample of each, in this order. Answered by Timed.
struct Time {
  std::vector<std::uint32_t> plans;
  std::uint32_t turns = 0;  // 0: a sample is one pass; else it is the median of this many turns of a loop
};

// Times launches before and after starting the tracer, which writes to this file. Answered by a TracerCost.
struct Calibrate {
  std::string recording;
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

// Answered by CountersStarted, or by NoCounters. With neither a UUID nor a device, it means the only GPU.
struct StartCounters {
  std::string uuid;
  std::optional<int> device;
  Nanos interval = 0;
};

// Answered by a CounterBatch, or by NoCounters.
struct PollCounters {
  bool last = false;
};

using Request =
    std::variant<Describe, Measure, Start, Load, Time, Calibrate, Unload, Record, StartCounters, PollCounters>;

struct Started {
  Machine machine;
  std::uint64_t free_device_bytes = 0;
};

struct Loaded {
  std::uint32_t number = 0;  // by which Time names it
  bool verified = false;
  Nanos first_pass_ns = 0;
  Nanos setup_ns = 0;
  std::optional<double> occupancy;
};

struct Timed {
  std::vector<PassTimes> passes;
};

// The host time that the tracer adds to a launch, which is more through the runtime.
struct TracerCost {
  Nanos runtime_launch = 0;
  Nanos driver_launch = 0;

  Nanos of_mix(std::int64_t driver_percent) const {
    return (driver_launch * driver_percent + runtime_launch * (100 - driver_percent)) / 100;
  }
};

struct CountersStarted {
  std::string uuid;
  Nanos clock_offset = 0;
};

struct CounterBatch {
  std::vector<CounterSample> samples;  // by start, on the tracer's clock
  bool lost = false;                   // a buffer was full
  std::optional<unsigned> processes;   // that have a context on the GPU now, where NVML says
};

struct NoCounters {
  CounterLack lack = CounterLack::failed;
  std::string reason;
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

using Reply = std::variant<Started, Loaded, Timed, TracerCost, Done, Declined, Failed, Survey, Measurement,
                           CountersStarted, CounterBatch, NoCounters>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);
Request decode_request(const std::string& bytes);
Reply decode_reply(const std::string& bytes);

}  // namespace dispatchprobe::measure::message
