#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "measure/worker.hpp"
#include "workload/limits.hpp"

namespace dispatchprobe::measure {

struct TrialSettings {
  int device = 0;
  std::optional<std::vector<std::string>> strategies;  // absent: all that apply
  std::optional<int> samples;                          // absent: as many as fit in about half a second
  std::optional<Nanos> timeout;                        // for each request to a worker
};

// Comma-separated names, or "none". Throws BadInput with the nearest names.
std::vector<std::string> parse_strategy_list(std::string_view list);

// Throws RunFailed, naming them, if any trial gave a wrong result. Call it after printing the report.
void require_verified(const std::vector<Trial>& trials);

// Times plans against their rewrites, in processes that no tracer has touched. Workers are kept between plans.
class TrialRunner {
 public:
  using Progress = std::function<void(double share_done, std::string_view doing)>;

  TrialRunner(TrialSettings settings, Progress progress);

  // Has measure() start a traced worker beside the others, which saves the time of a second driver start.
  void prepare_to_record(const std::filesystem::path& file) { recording_ = file; }

  // The baseline first, and then the rest, ranked. The plan must be sound.
  std::vector<Trial> measure(Plan plan);

  // Records the plan last measured. Returns why not, if CUPTI is not to be had.
  std::optional<std::string> record();

  // As the baseline's worker sees it, so with the plan's settings.
  const Machine& machine() const { return machine_; }
  const workload::Room& room() const { return room_; }

 private:
  struct Slot {
    std::unique_ptr<Worker> worker;
    std::optional<message::Reply> start;
    std::uint32_t plans_loaded = 0;
  };
  struct Entry;

  std::vector<Entry> choose_entries() const;
  Slot start_worker(const CudaSettings& environment, bool may_take_exclusive_gpu,
                    const std::filesystem::path& recording) const;
  void start_workers(const std::vector<Entry>& entries);
  void await_workers();
  void load(Entry& entry, std::uint64_t expected_checksum);
  void time_round(std::vector<Entry>& entries, int round);
  void time_all(std::vector<Entry>& entries);

  TrialSettings settings_;
  Progress progress_;
  std::filesystem::path recording_;
  Plan baseline_;
  Nanos baseline_pass_ns_ = 0;
  Nanos timeout_ = usual_timeout;
  Machine machine_;
  workload::Room room_;
  std::map<CudaSettings, Slot> workers_;
  Slot traced_;
};

}  // namespace dispatchprobe::measure
