#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.hpp"

// Two reports set against each other. Times and amounts are of one step.
namespace dispatchprobe {

template <typename Value>
struct Sides {
  Value before{};
  Value after{};
};

struct StepWork {
  double kernels = 0;
  Nanos kernel_ns = 0;
  double copies = 0;
  std::optional<double> copied_bytes;
};

struct LedgerChange {
  Cause cause = Cause::unexplained;
  Sides<Nanos> ns;
};

enum class Fate { appeared, worsened, remains, eased, fixed };
constexpr auto enum_names(Fate /*tag*/) { return spelt("new", "worse", "remains", "eased", "fixed"); }

struct FindingChange {
  std::string code;
  Fate fate = Fate::remains;
  Sides<std::optional<Level>> level;
  Sides<std::optional<Nanos>> cost_ns;
  std::string headline;
};

struct MachineChange {
  std::string fact;
  Sides<std::string> value;
};

struct Comparison {
  Sides<std::string> file;
  std::string step;  // what the times are of: "pass" or "step"; empty where the work does not repeat
  Sides<Nanos> untraced_ns;
  Sides<UntracedBasis> basis;
  double speedup = 1;                   // before over after
  std::optional<Sides<StepWork>> work;  // absent, as are the ledger and findings, where a side was timed but not traced
  std::vector<std::string> work_changes;  // as sentences; none means the same work
  std::vector<LedgerChange> ledger;       // as traced; the largest change first
  std::vector<FindingChange> findings;    // the worst news first
  std::vector<MachineChange> machine;     // only facts that both recordings give
  std::vector<std::string> warnings;
};

}  // namespace dispatchprobe
