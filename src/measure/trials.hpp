#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/counters/run_counters.hpp"
#include "measure/pool.hpp"

namespace dispatchprobe::measure {

struct TrialSettings {
  int device = 0;
  std::optional<std::vector<std::string>> strategies;  // absent: all that apply
  std::optional<int> samples;                          // absent: as many as fit in about half a second
  std::optional<Nanos> timeout;                        // for each request to a worker
  std::optional<Nanos> counter_interval;               // if set, counters are sampled once the timing is over
};

// Comma-separated names, or "none". Throws BadInput with the nearest names.
std::vector<std::string> parse_strategy_list(std::string_view list);

// Throws RunFailed, naming them, if any trial gave a wrong result. Call it after printing the report.
void require_verified(const std::vector<Trial>& trials);

std::uint32_t passes_to_trace(Nanos pass, bool with_counters);

using Progress = std::function<void(double share_done, std::string_view doing)>;

// Times plans against their rewrites, in processes that no tracer has touched. Workers are kept between plans.
class TrialRunner {
 public:
  // Given a recording, measure() starts a traced worker beside the others, which saves a second wait for the driver.
  TrialRunner(TrialSettings settings, Progress progress, std::filesystem::path recording = {})
      : settings_(std::move(settings)), progress_(std::move(progress)), recording_(std::move(recording)) {}

  // The baseline first, and then the rest, ranked. The plan must be sound.
  std::vector<Trial> measure(Plan plan);

  // Records the plan last measured. Returns why not, if CUPTI is not to be had.
  std::optional<std::string> record();

  const Pool& pool() const { return pool_.value(); }  // of the plan last measured

  const RunCounters& counters() const { return counters_; }

 private:
  void start_traced_worker(bool may_take_exclusive_gpu);
  void time_all(std::span<Candidate> candidates);

  TrialSettings settings_;
  Progress progress_;
  std::filesystem::path recording_;
  Candidate baseline_;
  std::optional<Pool> pool_;
  std::optional<Worker> traced_;
  RunCounters counters_;
};

}  // namespace dispatchprobe::measure
