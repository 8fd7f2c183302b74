#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/enum_names.hpp"
#include "model/cause.hpp"
#include "model/communication.hpp"
#include "model/machine.hpp"
#include "model/steps.hpp"
#include "model/trace.hpp"
#include "model/trial.hpp"

// What the analysis concludes, as data. Unless a field says otherwise, times are of the whole window.
namespace dispatchprobe {

// What a report's times are of, and so what its trials can say about them.
enum class Mode {
  program,  // the window of any recording. Gains are predicted; trials, if the file has any, timed other work
  passes,   // whole passes of a `run`, which the trials timed with no tracer
  twin,     // a program's steps, and the trials are its twin's
};

enum class Area { launch_gaps, copy_engines, occupancy, kernels, communication, memory };
constexpr auto enum_names(Area /*tag*/) {
  return spelt("launch-gaps", "copy-engines", "occupancy", "kernels", "communication", "memory");
}

enum class Level { problem, hint };
constexpr auto enum_names(Level /*tag*/) { return spelt("problem", "hint"); }

enum class Basis { none, predicted, twin, measured };
constexpr auto enum_names(Basis /*tag*/) { return spelt("none", "predicted", "twin", "measured"); }

enum class UntracedBasis { upper_bound, typical, calibrated, measured };
constexpr auto enum_names(UntracedBasis /*tag*/) { return spelt("upper-bound", "typical", "calibrated", "measured"); }

struct Totals {
  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t memsets = 0;
  Nanos busy_ns = 0;
  std::uint64_t skipped_records = 0;
  bool complete = true;
  std::uint64_t untimed = 0;     // of the kernels, copies and memsets: they finished, but have no GPU times
  std::uint64_t unfinished = 0;  // issued, never seen to finish, and so not among those
};

struct LedgerEntry {
  Cause cause = Cause::unexplained;
  Nanos ns = 0;
};

// The steady part of one process's work on one device.
struct Window {
  std::int64_t process = 0;
  int device = 0;
  Nanos start_ns = 0;
  Nanos end_ns = 0;
  std::optional<std::int64_t> iterations;  // absent where the work does not repeat
  std::string chosen_by;                   // "range 'pass'", "repeating operations", "--whole"
  bool marked = false;                     // the program marks its steps with ranges
  Nanos busy_ns = 0;
  std::uint64_t kernels = 0;  // those that start in it
  Nanos kernel_ns = 0;        // the sum of their durations
  Nanos untraced_ns = 0;
  UntracedBasis untraced_basis = UntracedBasis::upper_bound;
  std::optional<double> replay_error;  // replay with nothing changed, against the window: 0.01 is 1% too long
  std::vector<LedgerEntry> ledger;     // sums to end_ns - start_ns
  std::optional<Nanos> waiting_ns;     // in collectives, for other ranks; absent unless those were compared
};

using EvidenceValue = std::variant<std::int64_t, double, bool, std::string>;
using Evidence = std::vector<std::pair<std::string, EvidenceValue>>;

// A place in the program that a finding comes from.
struct Site {
  std::string function;
  std::string file;  // empty, and the line 0, without debug information
  std::uint32_t line = 0;
  double share = 0;  // of the finding's calls by time or, for a host stall, of the samples taken in it
  bool python = false;
  std::string source;  // as in Frame; empty where unknown
  std::string callee;
};

struct RangeShare {
  std::vector<std::string> path;  // outermost first
  double share = 0;               // of the time that the finding blames
};

// What a rule says of its finding's nature, so that nothing else needs to know it by its code.
struct FindingTraits {
  enum class Suspect : std::uint8_t { none, host, gpu };
  Suspect suspect = Suspect::none;  // whose load or clocks could be behind it
  bool in_few_steps = false;        // so a mean over all steps would hide it
  bool of_copy_order = false;       // copies run in the order of issue, whatever their streams
  bool exhausts_memory = false;     // a problem, though it costs no time
};

struct Finding {
  std::string code;
  FindingTraits traits;
  Area area = Area::launch_gaps;
  Level level = Level::hint;
  std::string headline;  // a short sentence for the verdict: "Your streams take turns instead of overlapping."
  std::string summary;   // what the recording shows, with its figures
  Evidence evidence;
  std::vector<std::string> obstacles;  // what must change before the strategy can apply, and how
  std::string strategy;                // empty where there is none
  std::string advice;                  // what to do, naming the API
  std::optional<Nanos> cost_ns;
  std::optional<Nanos> after_ns;
  std::optional<double> speedup;
  Basis basis = Basis::none;
  std::optional<double> predicted_speedup;  // kept beside a measured one
  std::vector<Index> calls;                 // into Trace::calls: those that blocked, or else
  bool between_calls = false;               // the fault is in the gap before each of them
  std::vector<Site> sites;                  // Python lines first; then the largest, as with the ranges
  std::vector<RangeShare> ranges;
  std::vector<std::string> context;  // sentences on what the system was doing meanwhile
};

// Idle stretches of the device between two operations.
struct GapFigures {
  std::uint64_t count = 0;
  Nanos total_ns = 0;
  std::optional<Nanos> median_ns;
  std::optional<Nanos> p90_ns;
  std::optional<Nanos> p99_ns;
  std::optional<Nanos> longest_ns;
};

struct DirectionFigures {
  CopyDirection direction = CopyDirection::unknown;
  std::uint64_t count = 0;
  Nanos total_ns = 0;
  std::optional<std::uint64_t> bytes;
  std::optional<double> bytes_per_second;
};

struct OverlapFigures {
  std::optional<double> kernel_concurrency;  // kernel time over the time in which any kernel ran
  std::optional<double> copy_overlap;        // the share of copy time with a kernel running beside it
  std::vector<DirectionFigures> directions;
};

// A row of a "top" table: a kernel, a kind of copy, a range, or a run of short kernels.
struct TopEntry {
  std::string name;
  std::uint64_t count = 0;
  Nanos total_ns = 0;
  std::optional<double> occupancy;  // kernels only: theoretical, 0 to 1
  bool communicates = false;
  std::optional<std::uint32_t> local_bytes;  // this and the next two as with the occupancy
  CounterValues counters;
  std::optional<Bottleneck> bottleneck;
};

// The memory that one call chain holds, or gained.
struct Holding {
  std::int64_t bytes = 0;
  std::vector<std::string> ranges;  // outermost first, as is the chain
  std::vector<std::string> chain;   // "main (train.py:77)"
  std::optional<Site> site;
};

// One kind of memory, of the window's process. Sizes leave out what was allocated before the capture began.
struct MemoryFigure {
  MemorySpace space = MemorySpace::device;
  std::int64_t peak_bytes = 0;
  Nanos peak_ns = 0;
  std::int64_t gained_bytes = 0;             // from the window's start to its end
  std::optional<std::int64_t> growth_bytes;  // a step; absent where the window has no steps
  std::vector<Holding> at_peak;              // the largest first; none where the recording has only the totals
  std::vector<Holding> gained;               // likewise, and those that lost last
  std::vector<std::pair<Nanos, std::int64_t>> series;  // over the whole recording, each the most up to its time
};

// All ranges with one path of names. Times include those of the ranges inside.
struct RangeEntry {
  std::string name;
  std::uint32_t depth = 0;  // 0 for an outermost one
  std::uint64_t count = 0;
  Nanos host_ns = 0;
  Nanos gpu_ns = 0;                   // the durations of the operations issued in it
  Nanos idle_ns = 0;                  // the GPU was waiting for a thread that was in it
  std::vector<std::string> findings;  // the codes of those that lie mostly here
  Percentiles latency;                // of one range, from its start until it and its GPU work have ended
};

struct SystemFigure {
  Metric metric = Metric::process_cpu;
  std::optional<int> device;
  std::optional<double> in_window;               // the mean; for a bit mask, the union
  std::vector<std::pair<Nanos, double>> series;  // over the whole recording, each likewise up to its time
};

enum class SpanKind : std::uint8_t { kernel, copy, memset, blocked };

// One typical iteration, cut down for a small picture.
struct Timeline {
  struct Span {
    Nanos start_ns = 0;
    Nanos end_ns = 0;
    SpanKind kind = SpanKind::kernel;
  };
  struct Lane {
    std::string label;  // "stream 13", as findings name it
    std::vector<Span> spans;
  };
  Nanos start_ns = 0;
  Nanos end_ns = 0;
  std::vector<Lane> lanes;
  std::size_t lanes_left_out = 0;
};

// One file of a job that wrote several.
struct Rank {
  std::string file;
  std::optional<int> number;
  bool described = false;  // the rest of the report is about it
  Totals totals;
  std::optional<Window> window;
  std::vector<Finding> findings;
};

// What came of --try. The twin's trials are the report's. Times are of one iteration.
struct TwinOutcome {
  std::string why_unused;        // why the findings keep to predictions; empty where the twin measured them
  std::string command;           // that tries it later, where it had to wait
  std::string gpu;               // that it ran on
  std::optional<bool> same_gpu;  // of the model that recorded
  std::optional<Nanos> recorded_ns;
  std::optional<Nanos> reproduced_ns;                           // by the twin, at the recorded pace
  std::vector<std::string> notes;                               // on what the twin leaves out or stands in for
  std::vector<std::pair<std::string, std::string>> conditions;  // a strategy, and what it asks of the real program

  // 0.01 is 1% too long.
  std::optional<double> error() const {
    if (!recorded_ns || !reproduced_ns || *recorded_ns <= 0) return std::nullopt;
    return static_cast<double>(*reproduced_ns - *recorded_ns) / static_cast<double>(*recorded_ns);
  }
};

struct Picture;

struct Report {
  Provenance provenance;
  Machine machine;
  Totals totals;
  Mode mode = Mode::program;
  std::vector<Phase> phases;      // of the first window's process and device; they tile the recording
  std::optional<RunFigures> run;  // absent where the user or a `run` chose the window
  std::optional<StepFigures> steps;
  std::vector<Window> windows;  // all below describes the first; none where there is no GPU work
  std::string start_up;         // a line on what came before the window; empty if nothing did
  std::vector<Finding> findings;
  std::optional<Nanos> all_fixes_ns;  // the window with every finding's fix, by replay
  GapFigures gaps;
  OverlapFigures overlap;
  std::optional<Communication> communication;  // where the window has any
  std::vector<TopEntry> top_kernels;
  std::vector<TopEntry> top_copies;
  std::vector<TopEntry> top_ranges;
  std::vector<TopEntry> fusion_candidates;
  std::vector<RangeEntry> ranges;  // each followed by those inside it
  std::vector<SystemFigure> system;
  std::optional<CounterFigures> counters;
  std::vector<MemoryFigure> memory;
  Timeline timeline;
  std::shared_ptr<const Picture> picture;  // only where the options ask for it
  std::vector<Trial> trials;
  std::optional<TwinOutcome> twin;
  std::vector<std::string> warnings;
  std::vector<Rank> ranks;  // empty for one file
};

}  // namespace dispatchprobe
