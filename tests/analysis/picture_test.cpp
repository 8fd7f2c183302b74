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

TEST(Picture, BooksWorkAndIdleTimeToTheRangesThatIssueIt) {
  Program program;
  repeat(5, [&](Index step) {
    program.range("step " + std::to_string(step), [&] {
      program.range("load", [&] {
        program.host(5_ms);
        program.kernel(1, 1_ms, {.name = "decode"});
      });
      program.range("train", [&] { program.kernel(1, 3_ms, {.name = "learn"}); });
      program.sync_device();
    });
  });
  const Report report = analysis::analyze(program.finish(), {.whole = true, .picture = true});
  const std::vector<Picture::Flame>& flames = report.picture->flames;
  std::vector<std::string> names;
  names.reserve(flames.size());
  for (const Picture::Flame& flame : flames) names.push_back(std::string(flame.depth, '>') + flame.name);
  ASSERT_THAT(names, testing::ElementsAre("all", ">step #", ">>load", ">>>decode", ">>train", ">>>learn"));
  EXPECT_EQ(flames[0].gpu_ns, 20_ms);
  EXPECT_EQ(flames[4].gpu_ns, 15_ms);
  EXPECT_GE(flames[2].idle_ns, 20_ms);
  EXPECT_LT(flames[4].idle_ns, 1_ms);
}

}  // namespace
}  // namespace dispatchprobe::test
