#include "model/picture.hpp"

#include <algorithm>
#include <map>

#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"
#include "analysis/picture/canvas.hpp"
#include "store/reader.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using LaneKind = Picture::LaneKind;

Report pictured(const Trace& trace) { return analysis::analyze(trace, {.picture = true}); }
Report pictured_run(const std::string& name) {
  return pictured(store::read_recording(fixture("runs/" + name + ".dprobe")));
}

std::vector<Picture::Mark> marks_in(const Report& report, LaneKind kind, bool after = false) {
  std::vector<Picture::Mark> marks;
  for (const Picture::Lane& lane : report.picture->lanes) {
    if (lane.kind != kind || lane.after != after) continue;
    for (const Picture::Row& row : lane.rows) marks.insert(marks.end(), row.begin(), row.end());
  }
  return marks;
}

std::pair<std::uint64_t, Nanos> count_and_time(const std::vector<Picture::Mark>& marks) {
  std::pair<std::uint64_t, Nanos> sums;
  for (const Picture::Mark& mark : marks) sums = {sums.first + mark.count, sums.second + mark.filled};
  return sums;
}

const Picture::Lane& lane_at(const Report& report, const std::optional<Picture::Place>& place) {
  return report.picture->lanes.at(place.value().lane);
}

void expect_tidy_rows(const Report& report) {
  const Window& window = report.windows.front();
  for (const Picture::Lane& lane : report.picture->lanes) {
    for (const Picture::Row& row : lane.rows) {
      Nanos time = window.start_ns;
      const auto follows = [&](const Picture::Mark& mark) {
        return mark.start >= std::exchange(time, mark.end) && mark.filled <= mark.end - mark.start &&
               mark.name < report.picture->names.size();
      };
      EXPECT_TRUE(std::ranges::all_of(row, follows) && time <= window.end_ns) << lane.label;
    }
  }
}

TEST(Picture, AgreesWithTheReportAndPlacesEveryFinding) {
  for (const char* name : {"blocked-queue", "readback", "host-stall", "alloc-loop", "callback", "pageable", "occupancy",
                           "default-stream", "copy-contention", "host-threads", "changing-args", "single-stream"}) {
    SCOPED_TRACE(name);
    const Report report = pictured_run(name);
    const Window& window = report.windows.front();
    expect_tidy_rows(report);
    std::map<Picture::Ink, Nanos> on_path;
    for (const Picture::Mark& mark : marks_in(report, LaneKind::path)) on_path[mark.ink] += mark.filled;
    for (const LedgerEntry& entry : window.ledger) EXPECT_EQ(on_path[Picture::ink_of(entry.cause)], entry.ns);
    EXPECT_EQ(count_and_time(marks_in(report, LaneKind::idle)).second,
              window.end_ns - window.start_ns - window.busy_ns);
    EXPECT_EQ(report.picture->exhibits.size(), report.findings.size());
    for (const Picture::Exhibit& exhibit : report.picture->exhibits) EXPECT_TRUE(exhibit.subject) << exhibit.code;
  }
}

TEST(Picture, PointsFromTheBlockerToTheBlocked) {
  const Report queued = pictured_run("blocked-queue");
  const Picture::Exhibit& copies = queued.picture->exhibits.at(0);
  const auto stream = [&](const char* key) { return "stream " + std::to_string(number(queued.findings[0], key)); };
  EXPECT_EQ(lane_at(queued, copies.blocker).label, stream("blocker_stream"));
  EXPECT_EQ(lane_at(queued, copies.subject).label, stream("blocked_stream"));
  EXPECT_LE(copies.blocker->end, copies.subject->start);
  EXPECT_EQ(std::ranges::count(lane_at(queued, copies.subject).waits, copies.start, &Picture::Mark::start), 1);

  for (const char* name : {"readback", "host-stall"}) {
    const Report report = pictured_run(name);
    const Picture::Exhibit& exhibit = report.picture->exhibits.at(0);
    EXPECT_EQ(lane_at(report, exhibit.blocker).kind, LaneKind::thread) << name;
    EXPECT_EQ(lane_at(report, exhibit.subject).kind, LaneKind::stream) << name;
  }
}

TEST(Picture, ReplaysTheSameWorkInAboutTheMeasuredTime) {
  const Report report = pictured_run("blocked-queue");
  EXPECT_EQ(count_and_time(marks_in(report, LaneKind::stream, true)),
            count_and_time(marks_in(report, LaneKind::stream)));
  const Trial& trial = *std::ranges::find(report.trials, report.picture->strategy, &Trial::strategy);
  EXPECT_GT(trial.speedup, 4);
  for (const Picture::Mark& pass : marks_in(report, LaneKind::iterations, true))
    EXPECT_NEAR(share_of(pass.filled, trial.pass_ns), 1, 0.1);
}

TEST(Picture, ReplaysNoStrategyThatChangesTheKernels) {
  const Report report = pictured_run("occupancy");
  EXPECT_EQ(report.picture->strategy, "resize");
  EXPECT_TRUE(marks_in(report, LaneKind::stream, true).empty());
  const Picture::OccupancyCurve& curve = report.picture->occupancy.at(0);
  EXPECT_THAT(curve.by_threads, testing::Contains(std::pair(curve.threads, report.top_kernels[0].occupancy.value())));
}

TEST(Picture, MergesALongRecordingAndLosesNoWork) {
  const Program program = Program().passes(115, [](Program& one) { repeat(250, [&](Index) { one.kernel(1, 1_us); }); });
  const Report report = pictured(program.finish());
  const Picture& picture = *report.picture;
  expect_tidy_rows(report);
  std::size_t marks = 0;
  for (const Picture::Lane& lane : picture.lanes) {
    for (const Picture::Row& row : lane.rows) marks += row.size();
  }
  EXPECT_LE(marks, analysis::most_marks);
  const std::vector<Picture::Mark> kernels = marks_in(report, LaneKind::stream);
  EXPECT_EQ(count_and_time(kernels), std::pair(report.windows[0].kernels, report.windows[0].kernel_ns));
  EXPECT_GT(picture.grain, 0);
  const auto alone_in_focus = [&](const Picture::Mark& mark) {
    return mark.count == 1 && mark.start >= picture.focus_start && mark.end <= picture.focus_end;
  };
  EXPECT_EQ(std::ranges::count_if(kernels, alone_in_focus), 250);
}

TEST(Picture, SaysWhatItLeavesOut) {
  Program program;
  repeat(30, [&](Index stream) { program.kernel(1 + stream, 1_us); });
  const std::function<void(int)> nest = [&](int depth) {
    program.range("level", [&] { depth > 1 ? nest(depth - 1) : program.host(1_us); });
  };
  nest(10);
  repeat(3300, [&](Index index) {
    program.range(std::to_string(index) + std::string(200, 'x'), [&] { program.host(1_us); });
  });
  program.kernel(1, 1_us);
  const Report report = analysis::analyze(program.finish(), {.whole = true, .picture = true});
  EXPECT_THAT(report.picture->omissions,
              testing::ElementsAre(HasSubstr("Of 30 hardware channels"), HasSubstr("Of 30 streams"),
                                   HasSubstr("too many different names"), HasSubstr("2 ranges are nested")));
  expect_tidy_rows(report);
}

// By path, as "step;load;decode".
std::map<std::string, Picture::Flame> flames_by_path(const Trace& trace) {
  const Report report = analysis::analyze(trace, {.whole = true, .picture = true});
  std::map<std::string, Picture::Flame> flames;
  std::vector<std::string> open;
  for (const Picture::Flame& flame : report.picture->flames) {
    open.resize(flame.depth);
    open.push_back(flame.depth > 1 ? open.back() + ";" + flame.name : flame.name);
    flames[open.back()] = flame;
  }
  return flames;
}

TEST(Picture, BooksWorkToItsIssuerAndIdleTimeToWhatTheHostDidThen) {
  Program program;
  program.kernel(1, 1_us);
  repeat(5, [&](Index step) {
    program.range("step " + std::to_string(step), [&] {
      program.range("load", [&] {
        program.host(5_ms);
        program.call("cudaHostAlloc", 2_ms);
      });
      program.range("train", [&] { program.kernel(1, 3_ms, {.name = "learn"}); });
      program.sync_device();
    });
  });
  const auto flames = flames_by_path(program.finish());
  EXPECT_EQ(flames.at("step #;train;learn").gpu_ns, 15_ms);
  EXPECT_LT(flames.at("step #;train").idle_ns, 100_us);
  EXPECT_NEAR(share_of(flames.at("step #;load;[host code]").idle_ns, 25_ms), 1, 0.01);
  EXPECT_EQ(flames.at("step #;load;[cudaHostAlloc]").idle_ns, 10_ms);
}

TEST(Picture, SharesIdleTimeAmongTheLinesThatWereSampledInIt) {
  Program program;
  program.kernel(1, 1_us);
  program.sync_device();
  const Nanos start = program.now();
  program.host(8_ms);
  program.kernel(1, 1_ms);
  Trace trace = program.finish();
  const auto name = static_cast<NameId>(trace.names.size());
  trace.names.insert(trace.names.end(), {"decode(char const*)", "/src/app/input.cpp"});
  trace.stacks = {{{name, name + 1, 12}}, {{name, name + 1, 40}}};
  trace.host_samples = {{start + 1_ms, 0, 0}, {start + 3_ms, 0, 0}, {start + 5_ms, 0, 0}, {start + 7_ms, 0, 1}};
  trace.sleeps = {{start + 6_ms, start + 8_ms, 0}};
  const auto flames = flames_by_path(trace);
  EXPECT_EQ(flames.at("decode (input.cpp:12);[host code]").idle_ns, 6_ms);
  EXPECT_EQ(flames.at("decode (input.cpp:40);[asleep]").idle_ns, 2_ms);
}

Nanos length_of_example(const Report& report, const std::string& code) {
  const auto exhibit = std::ranges::find(report.picture->exhibits, code, &Picture::Exhibit::code);
  if (exhibit == report.picture->exhibits.end()) throw std::runtime_error("no example of " + code);
  return exhibit->subject.value().start - exhibit->start;
}

TEST(Picture, PointsFromTheLongKernelToTheSlowStepsThatWaitedBehindIt) {
  Program program;
  repeat(60, [&](Index frame) {
    // Of three threads, one now and then starts a long kernel, which holds up the other two.
    if (frame % 15 == 7) {
      program.switch_to_thread(2);
      program.range("frame", [&] { program.kernel(3, 6_ms, {.name = "rebuild"}); });
    }
    for (const Index thread : {0U, 1U}) {
      program.switch_to_thread(thread);
      program.range("frame", [&] { program.kernel(1 + thread, 300_us); });
    }
    program.sync_device();
  });
  const Report report = analysis::analyze(program.finish(), {.range = "frame", .picture = true});
  const auto exhibit = std::ranges::find(report.picture->exhibits, "slow-steps", &Picture::Exhibit::code);
  ASSERT_NE(exhibit, report.picture->exhibits.end());
  EXPECT_EQ(exhibit->blocker.value().end - exhibit->blocker->start, 6_ms);
  EXPECT_EQ(exhibit->subject.value().end - exhibit->subject->start, 300_us);
}

TEST(Picture, ShowsALateLaunchAndNotTheHostStallBeforeTheLaunches) {
  const Program program = Program().passes(12, [](Program& one) {
    one.host(2_ms);
    repeat(500, [&](Index) { one.kernel(1, 1_us); });
  });
  EXPECT_LT(length_of_example(pictured(program.finish()), "launch-bound"), 10_us);
}

TEST(Picture, ShowsAUsualWaitAndNotTheOneBeforeARarePause) {
  int turn = 0;
  const Program program = Program().passes(12, [&](Program& one) {
    repeat(20, [&](Index) {
      one.kernel(1, 100_us);
      one.sync(1);
      one.host(++turn == 130 ? 3_ms : 80_us);
    });
  });
  EXPECT_LT(length_of_example(pictured(program.finish()), "sync-stall"), 300_us);
}

}  // namespace
}  // namespace dispatchprobe::test
