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
  std::string step;      // what the times are of: "pass" or "step"; empty where the work does not repeat
  std::string mismatch;  // why the sides' steps cannot be matched. Each side's figures are then of its own step
  bool paced = false;    // a side waits for input between steps, so latency is what is compared
  Sides<double> steps;   // in each side's window, once they are matched
  Sides<Nanos> untraced_ns;
  Sides<std::optional<Percentiles>> latency;  // as traced; absent where a side has no such steps
  Sides<UntracedBasis> basis;
  std::optional<double> speedup;  // of compared_ns(), before over after; absent where there is a mismatch
  // The window with the other loops that both sides have, where they tell another story than its step.
  std::optional<Sides<Nanos>> loops_ns;
  std::optional<Sides<StepWork>> work;  // absent, as are the ledger and findings, where a side was timed but not traced
  std::vector<std::string> work_changes;  // as sentences; none means the same work
  std::vector<LedgerChange> ledger;       // as traced; the largest change first
  std::vector<FindingChange> findings;    // the worst news first
  std::vector<MachineChange> machine;     // only facts that both recordings give
  std::vector<std::string> warnings;

  Sides<Nanos> compared_ns() const {
    return paced ? Sides<Nanos>{latency.before.value().p50_ns, latency.after.value().p50_ns} : untraced_ns;
  }
  std::optional<Sides<Nanos>> p99_ns() const {
    if (!mismatch.empty() || !latency.before || !latency.after) return std::nullopt;
    return Sides<Nanos>{latency.before->p99_ns, latency.after->p99_ns};
  }
};

}  // namespace dispatchprobe
