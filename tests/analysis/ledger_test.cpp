#include <rapidcheck.h>

#include <algorithm>

#include "analysis/analyze.hpp"
#include "analysis/critical_path.hpp"
#include "analysis/expectations.hpp"
#include "analysis/rules/graph_obstacles.hpp"
#include "analysis/rules/rules.hpp"
#include "model/picture.hpp"

namespace dispatchprobe::test {
namespace {

template <typename Number>
Number below(Number limit) {
  return static_cast<Number>(
      *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::int64_t>(0, static_cast<std::int64_t>(limit))));
}

template <typename Enum>
Enum up_to(Enum last) {
  return static_cast<Enum>(below(static_cast<int>(last) + 1));
}

Index index_or_none(std::size_t count) {
  return count == 0 || below(5) == 0 ? no_index : static_cast<Index>(below(count));
}

// Indices are valid and records sorted, as Trace promises. Nothing else makes sense.
Trace nonsense() {
  Trace trace = Program().finish();
  const Nanos unit = std::array<Nanos, 3>{1, 20_us, 400_us}.at(below(3U));
  const auto span = [&](auto& record) {
    record.start = below(300) * unit;
    record.end = record.start + (below(4) == 0 ? below(200) : below(10)) * unit;
  };
  trace.names = {"", "pass", "work", "ncclKernel", "cudaStreamBeginCapture"};
  trace.provenance = {.tracer = up_to(Tracer::kineto),
                      .iteration_range = below(2) == 0 ? "pass" : "",
                      .synthetic = below(3) == 0,
                      .knows_sleeps = below(2) == 0};
  trace.machine.driver_model = up_to(DriverModel::mcdm);
  trace.threads.resize(3);
  trace.streams.resize(4);
  for (Stream& stream : trace.streams)
    stream = {.device = below(4) / 3, .id = stream.id, .role = up_to(StreamRole::legacy_default)};
  trace.shapes = {{},
                  {.grid = {below(3000U), 1, 1},
                   .block = {below(1100U), 1, 1},
                   .registers = below(300U),
                   .dynamic_shared_bytes = below(300'000U)}};
  trace.trials = {{.strategy = baseline_name, .pass_ns = below(1_ms), .host_ns = below(1_ms)},
                  {.strategy = "graph", .pass_ns = below(1_ms), .verified = true}};

  trace.calls.resize(below(60U));
  for (Call& call : trace.calls) {
    call = {.thread = below(3U),
            .name = below(5U),
            .stream = index_or_none(4),
            .event_record = index_or_none(trace.calls.size()),
            .kind = up_to(CallKind::create_context)};
    span(call);
  }
  trace.operations.resize(1 + below(60U));
  for (Operation& operation : trace.operations) {
    operation = {.bytes = below(4) == 0 ? no_bytes : below(mebibyte),
                 .stream = below(4U),
                 .call = index_or_none(trace.calls.size()),
                 .shape = index_or_none(2),
                 .channel = index_or_none(2),
                 .name = below(4U),
                 .kind = up_to(OperationKind::memset),
                 .direction = up_to(CopyDirection::on_host),
                 .source = up_to(MemoryKind::managed),
                 .in_graph = below(8) == 0,
                 .migration = below(20) == 0};
    span(operation);
  }
  for (Nanos time = 0; time < 300 * unit && trace.provenance.knows_sleeps; time = trace.sleeps.back().end) {
    const Nanos start = time + below(20) * unit;
    trace.sleeps.push_back({start, start + (1 + below(60)) * unit, below(3U), 0});
  }
  trace.ranges.resize(below(20U));
  for (Range& range : trace.ranges) {
    range = {.thread = below(3U), .name = below(3U), .kind = up_to(RangeKind::profiler_step)};
    span(range);
  }
  trace.overheads.resize(below(4U));
  for (Overhead& overhead : trace.overheads) {
    overhead = {.thread = index_or_none(3), .kind = up_to(OverheadKind::command_buffer_full)};
    span(overhead);
  }
  std::ranges::sort(trace.calls, {}, &Call::start);
  std::ranges::sort(trace.operations, {}, &Operation::start);
  std::ranges::sort(trace.ranges, {}, &Range::start);
  std::ranges::sort(trace.overheads, {}, &Overhead::start);
  return trace;
}

// A valid program with its steps in any order.
Trace arbitrary_program() {
  Program program({.compute_channels = 1 + below(4U),
                   .copy_channels = 1 + below(3U),
                   .blocking_streams = below(2) == 0,
                   .names_channels = below(2) == 0,
                   .names_arguments = below(2) == 0});
  program.kernel(1, 10_us);
  for (int steps = below(120); steps > 0; --steps) {
    const Index stream = below(5U);
    const MemoryKind memory = below(4) == 0 ? MemoryKind::pageable : MemoryKind::pinned;
    switch (below(12)) {
      case 0: program.upload(stream, below(4 * mebibyte), memory); break;
      case 1: program.download(stream, below(64 * kibibyte), memory); break;
      case 2: program.sync(stream); break;
      case 3: program.host(below(400_us)); break;
      case 4: program.wait_event(stream, program.record_event(below(5U))); break;
      case 5:  // where calls lack their arguments, a host function is taken to follow its thread's last launch
        program.kernel(stream, 10_us);
        program.host_function(stream, below(200_us));
        break;
      case 6: program.release(); break;
      case 7: program.switch_to_thread(below(2U)); break;
      default: program.kernel(stream, below(300_us), few_blocks(1 + below(200U)));
    }
  }
  return program.finish();
}

void check_sums(const Trace& trace) {
  const Report report = analysis::analyze(trace, {.whole = below(3) == 0, .picture = true});
  RC_ASSERT(!report.windows.empty());
  for (const Window& window : report.windows) {
    Nanos sum = 0;
    for (const LedgerEntry& entry : window.ledger) {
      RC_ASSERT(entry.ns > 0);
      sum += entry.ns;
    }
    RC_ASSERT(sum == window.end_ns - window.start_ns);
    RC_ASSERT(window.busy_ns <= sum);
  }
  for (std::size_t index = 1; index < report.phases.size(); ++index)
    RC_ASSERT(report.phases[index].start_ns == report.phases[index - 1].end_ns);
  RC_ASSERT(std::ranges::count(report.phases, true, &Phase::described) == 1);
  const std::vector<Picture::Lane>& drawn_lanes = report.picture->lanes;
  Nanos drawn = 0;
  for (const Picture::Row& row : std::ranges::find(drawn_lanes, Picture::LaneKind::path, &Picture::Lane::kind)->rows) {
    for (const Picture::Mark& mark : row) drawn += mark.filled;
  }
  RC_ASSERT(drawn == report.windows[0].end_ns - report.windows[0].start_ns);
  for (const Picture::Exhibit& exhibit : report.picture->exhibits) {
    for (const auto& place : {exhibit.blocker, exhibit.subject}) RC_ASSERT(!place || place->lane < drawn_lanes.size());
  }
  for (const Finding& finding : report.findings) {
    RC_ASSERT(finding.cost_ns.value_or(0) >= 0);
    RC_ASSERT(finding.speedup.has_value() == (finding.basis != Basis::none));
  }
}

TEST(Ledger, SumsToTheWindowOfAnyProgram) {
  EXPECT_TRUE(rc::check([] { check_sums(arbitrary_program()); }));
}

TEST(Ledger, SumsToTheWindowOfNonsense) {
  EXPECT_TRUE(rc::check([] { repeat(5, [](Index) { check_sums(nonsense()); }); }));
}

TEST(Replay, ReproducesAlmostEveryProgram) {
  int programs = 0;
  int close = 0;
  rc::check([&] {
    const std::optional<double> error =
        analysis::analyze(arbitrary_program(), {.whole = true}).windows.at(0).replay_error;
    ++programs;
    close += error && std::abs(*error) <= 0.03 ? 1 : 0;
  });
  EXPECT_GE(close * 100, programs * 95);
}

// The kernels of the busiest stream still run one after the other, unless the strategy deals them out.
TEST(Replay, NoStrategyIsPredictedToBeatTheKernelsThatItLeaves) {
  EXPECT_TRUE(rc::check([] {
    Trace trace = arbitrary_program();
    Nanos migrating = 0;
    for (std::size_t index = 0, all = trace.operations.size(); index < all; index += 1 + below(20U)) {
      const Nanos start = trace.operations[index].start;
      trace.operations.push_back({.start = start,
                                  .end = start + 2_us,
                                  .bytes = 4096,
                                  .stream = 9,
                                  .kind = OperationKind::copy,
                                  .migration = true});
      migrating += 2_us;
    }
    std::ranges::stable_sort(trace.operations, {}, &Operation::start);
    analysis::Graph graph = analysis::build_graph(trace, analysis::find_window(trace, {}, {.whole = true}).value());
    analysis::charge_tracer(graph);
    const analysis::Predictor predictor(graph);
    std::map<Index, Nanos> by_stream;
    Nanos in_one_stream = 0;
    Nanos longest = 0;
    for (const analysis::Task& task : graph.tasks) {
      const Nanos length = task.busy_as == Cause::kernel ? task.end - task.start : 0;
      in_one_stream = std::max(in_one_stream, by_stream[graph.operation(task).stream] += length);
      longest = std::max(longest, length);
    }
    for (const catalog::Strategy& strategy : catalog::all_strategies()) {
      const Nanos left = (strategy.fixes.has(Fix::spread) ? longest : in_one_stream) -
                         (strategy.fixes.has(Fix::prefetch_managed) ? migrating : 0);
      RC_ASSERT(predictor.after(strategy.fixes) >= std::min(left, predictor.untraced()));
    }
  }));
}

// One step in one stream, many times over. Some loops wait for input, and some have a slow step now and then.
Trace arbitrary_loop() {
  Program program;
  program.trace().provenance.framework = std::array{"", "pytorch", "jax"}.at(below(3U));
  std::vector<std::pair<int, Nanos>> body(1 + below(12U));
  for (auto& [action, size] : body)
    std::tie(action, size) = std::pair(below(8), below(4) == 0 ? below(2_ms) : below(9_us));
  const Nanos pause = below(3) == 0 ? 40_ms : 0;
  const int slow_period = 3 + below(40);
  const std::pair slow_work(below(8), below(30_ms));
  const auto act = [&](std::pair<int, Nanos> what) {
    const auto [action, size] = what;
    switch (action) {
      case 0: return program.upload(1, 1 + size, MemoryKind::pageable);
      case 1: return repeat(20, [&](Index) { program.upload(1, 1 + size / 100); });
      case 2: return program.download(1, 1 + size, MemoryKind::pageable);
      case 3: return program.host(size);
      case 4: return program.host_function(1, size);
      case 5: program.call("cudaMalloc", 1 + size); return program.release();
      default: repeat(6, [&](Index) { program.kernel(1, 1_us + size); });
    }
  };
  repeat(30, [&](Index step) {
    if (pause > 0) program.sleep(pause);
    program.range("step", [&] {
      program.kernel(1, 10_us);
      std::ranges::for_each(body, act);
      if (step % slow_period == 2) act(slow_work);
      program.sync(1);
    });
  });
  return program.finish();
}

// It takes in the gains that rules work out for themselves, without a replay.
TEST(Findings, PromiseNoLessThanTheWorkThatTheirFixLeaves) {
  int loops = 0;
  int predictions = 0;
  EXPECT_TRUE(rc::check([&] {
    ++loops;
    const Trace trace = arbitrary_loop();
    const Report report = analysis::analyze(trace);
    const Window& window = report.windows.at(0);
    const bool paced = report.steps.value().paced;
    Nanos working = paced ? 0 : window.untraced_ns;
    for (const TimedStep& step : report.steps->all) working += paced ? step.ns : 0;
    Nanos copying = 0;
    for (const Operation& operation : trace.operations) {
      const bool inside = operation.start >= window.start_ns && operation.end <= window.end_ns;
      if (inside && operation.kind == OperationKind::copy) copying += operation.end - operation.start;
    }
    for (const Finding& finding : report.findings) {
      if (finding.basis != Basis::predicted) continue;
      ++predictions;
      RC_LOG() << finding.code << " " << finding.strategy;
      if (paced) RC_ASSERT(finding.after_ns.value() >= window.end_ns - window.start_ns);
      const bool moves_copies = finding.area == Area::copy_engines || finding.strategy == "offload";
      const Nanos left = finding.strategy == "spread" ? 0 : window.kernel_ns + (moves_copies ? 0 : copying);
      RC_ASSERT(finding.speedup.value() <= 1.02 * share_of(working, std::max<Nanos>(1, left)));
    }
  }));
  EXPECT_GT(2 * predictions, loops);
}

TEST(CriticalPath, TilesTheWindowBackwards) {
  EXPECT_TRUE(rc::check([] {
    const Trace trace = arbitrary_program();
    const analysis::Graph graph = analysis::build_graph(trace, analysis::find_window(trace, {}, {}).value());
    Nanos cursor = graph.window.span.end;
    analysis::walk_critical_path(graph, [&](const analysis::PathSegment& segment) {
      RC_ASSERT(segment.span.end == cursor);
      cursor = segment.span.start;
    });
    RC_ASSERT(cursor == graph.window.span.start);
  }));
}

TEST(Rules, EveryStrategyHasAdviceAndNoneIsCudaOnlyForRocm) {
  for (const catalog::Strategy& strategy : catalog::all_strategies()) {
    EXPECT_THAT(advice_for(strategy, {}), Not(IsEmpty())) << strategy.name;
    EXPECT_THAT(advice_for(strategy, {.vendor = Vendor::amd}), Not(testing::ContainsRegex("cuda|CUDA")))
        << strategy.name;
  }
}

}  // namespace
}  // namespace dispatchprobe::test
