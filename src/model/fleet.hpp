#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/check_result.hpp"

// What `fleet` and `diff` make of check results. schemas/ describes both as JSON.
namespace dispatchprobe {

struct FleetNorm {
  std::string probe;
  ProbeUnit unit = ProbeUnit::count;
  std::size_t samples = 0;
  double median = 0;
  double deviation = 0;
};

// Like hardware.
struct FleetGroup {
  std::string hardware;
  std::size_t nodes = 0;
  bool compared = false;  // a small group has no norm to depart from
  std::vector<FleetNorm> norms;
};

struct FleetOutlier {
  std::string node;
  std::string file;
  std::optional<int> gpu;
  std::size_t group = 0;
  FleetNorm norm;
  double value = 0;
};

// The last three fail only under --strict.
enum class Trouble { failed, unreadable, missing, stale, lost_gpu, skipped, warned };
constexpr auto enum_names(Trouble /*tag*/) {
  return spelt("failed", "unreadable", "missing", "stale", "lost-gpu", "skipped", "warned");
}
constexpr bool always_fails(Trouble kind) { return kind < Trouble::lost_gpu; }

// What one probe found on a node, in the words of that node's own check.
struct FleetCause {
  std::string probe;  // with its GPUs
  std::string summary;
  std::string remedy;
};

struct FleetTrouble {
  Trouble kind = Trouble::failed;
  std::string node;  // empty for an unreadable file
  std::string file;  // empty for a missing node
  std::string reason;
  std::vector<FleetCause> causes = {};
};

struct Fleet {
  CheckStatus status = CheckStatus::fail;
  std::size_t results = 0;  // files read, with those that a later result replaces
  std::size_t nodes = 0;
  std::vector<FleetGroup> groups;      // the largest first
  std::vector<FleetOutlier> outliers;  // the worst first
  std::vector<FleetTrouble> troubles;
  std::vector<FleetTrouble> replaced;  // failures that a newer result has cleared
  std::size_t failing_nodes = 0;       // missing ones included
};

enum class ProbeChange { same, better, worse, unknown };
constexpr auto enum_names(ProbeChange /*tag*/) { return spelt("same", "better", "worse", "unknown"); }

struct ProbePair {
  std::optional<ProbeResult> before;  // at least one is present
  std::optional<ProbeResult> after;
  ProbeChange change = ProbeChange::unknown;

  const ProbeResult& either() const { return after ? *after : *before; }
};

struct CheckComparison {
  std::array<std::string, 2> files;  // before and after
  std::array<CheckResult, 2> results;
  std::vector<ProbePair> probes;
};

}  // namespace dispatchprobe
