#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

// Diagnoses a recording as `dispatchprobe analyze` does. It needs no GPU, driver or CUDA header (docs/api.md).
//
// Within v1, members are only ever appended. They mean what the JSON report's fields of the same names do, and what
// is an enumeration there is a string here, since those grow. Times are nanoseconds from the recording's start.
namespace dispatchprobe::v1 {

// The file cannot be read, or the options select no GPU work. what() names the cause and the next step.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// At most one of: a range, from and to, or whole. With none, the steady part is found without help.
struct Options {
  std::string range;  // each NVTX or profiler range of this name is an iteration
  std::optional<std::int64_t> from_ns;
  std::optional<std::int64_t> to_ns;
  bool whole = false;
};

struct Totals {
  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t memsets = 0;
  std::int64_t busy_ns = 0;
  std::uint64_t skipped_records = 0;
  bool complete = true;
};

struct LedgerEntry {
  std::string cause;  // "kernel", "launch", "sync", ...
  std::int64_t ns = 0;
};

struct Window {
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::optional<std::int64_t> iterations;  // absent where the work does not repeat
  std::int64_t untraced_ns = 0;            // its length with no tracer
  std::string untraced_basis;              // "measured", "calibrated", "typical" or "upper-bound"
};

struct Finding {
  std::string code;   // "launch-bound", ...
  std::string level;  // "problem" or "hint"
  std::string summary;
  std::string strategy;  // empty where there is none
  std::string advice;
  std::optional<std::int64_t> cost_ns;
  std::optional<std::int64_t> after_ns;  // the window once fixed
  std::optional<double> speedup;
  std::string basis;  // "measured", "twin", "predicted" or "none"
};

struct Report {
  Totals totals;
  std::optional<Window> window;     // of the busiest device; absent where there is no GPU work
  std::vector<LedgerEntry> ledger;  // sums to the window's length
  std::vector<Finding> findings;    // problems before hints, each by cost
  std::vector<std::string> warnings;
  std::string text;  // as the command prints it, without colour
  std::string json;  // the whole report, with all that is not above
};

// Reads a trace of any supported format. Throws Error. It may be called from several threads at once.
Report analyze(const std::filesystem::path& path, const Options& options = {});

// As in "0.1.0".
std::string version();

}  // namespace dispatchprobe::v1
