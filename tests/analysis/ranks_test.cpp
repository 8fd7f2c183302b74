#include <rapidcheck/gtest.h>

#include <random>

#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"
#include "analysis/ranks/merge.hpp"

namespace dispatchprobe::test {
namespace {

struct MadeUpJob {
  int ranks = 4;
  int steps = 10;
  int layers = 2;  // each ends in a collective
  Nanos kernel = 2_ms;
  std::function<bool(int rank, int step)> is_late = [](int /*rank*/, int /*step*/) { return false; };
  LateCause cause = LateCause::host_stall;
  std::string collective = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";
  unsigned seed = 1;
};

// The late rank takes twice as long to each collective. Kernels scatter by 3%, and clocks differ by up to a second.
std::vector<Trace> simulate(const MadeUpJob& job) {
  std::mt19937 random(job.seed);
  std::vector<Program> programs(job.ranks);
  const auto compute = [&](Program& program, bool late) {
    const Nanos time = job.kernel + static_cast<Nanos>(random() % (job.kernel * 3 / 100));
    if (late && job.cause == LateCause::host_stall) program.range("load", [&] { program.host(time); });
    if (late && job.cause == LateCause::more_work) program.kernel(1, time);
    return program.kernel(1, late && job.cause == LateCause::slower_kernels ? 2 * time : time).end;
  };
  for (int step = 0; step < job.steps; ++step) {
    std::vector<std::size_t> open_ranges;
    for (Program& program : programs) {
      open_ranges.push_back(program.trace().ranges.size());
      program.range("step", [] {});
    }
    for (int layer = 0; layer < job.layers; ++layer) {
      std::vector<Nanos> arrivals(job.ranks);
      for (int rank = 0; rank < job.ranks; ++rank) arrivals[rank] = compute(programs[rank], job.is_late(rank, step));
      const Nanos end = std::ranges::max(arrivals) + 100_us;
      for (int rank = 0; rank < job.ranks; ++rank) {
        programs[rank].kernel(1, end - arrivals[rank], {.name = job.collective, .blocks = 8});
        programs[rank].sync_device();
      }
    }
    for (int rank = 0; rank < job.ranks; ++rank)
      programs[rank].trace().ranges[open_ranges[rank]].end = programs[rank].now();
  }
  std::vector<Trace> traces;
  for (const Program& program : programs) {
    Trace& trace = traces.emplace_back(program.finish());
    trace.provenance.rank = static_cast<int>(traces.size()) - 1;
    const auto shift = [offset = static_cast<Nanos>(random() % second)](auto& records) {
      for (auto& record : records)
        std::tie(record.start, record.end) = std::pair(record.start + offset, record.end + offset);
    };
    shift(trace.operations);
    shift(trace.calls);
    shift(trace.ranges);
  }
  return traces;
}

Report report_on(const std::vector<Trace>& traces, const analysis::Options& options = {}) {
  std::vector<analysis::Survey> surveys;
  surveys.reserve(traces.size());
  for (const Trace& trace : traces) surveys.push_back(analysis::survey(trace, options));
  return analysis::merge_ranks(std::move(surveys), [&](std::size_t file, const analysis::Standing* standing) {
    return analysis::describe(traces[file], options, std::nullopt, standing);
  });
}

MadeUpJob any_job() {
  const auto between = [](int low, int high) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
  };
  return {.ranks = between(2, 9),
          .steps = between(4, 14),
          .layers = between(1, 3),
          .kernel = between(1, 40) * 1_ms,
          .cause = *rc::gen::element(LateCause::host_stall, LateCause::slower_kernels, LateCause::more_work),
          .seed = *rc::gen::arbitrary<unsigned>()};
}

RC_GTEST_PROP(Straggler, IsNamedWithItsCauseWhateverTheClocks, ()) {
  MadeUpJob job = any_job();
  const int planted = static_cast<int>(job.seed % job.ranks);
  job.is_late = [=](int rank, int /*step*/) { return rank == planted; };
  const Report report = report_on(simulate(job));
  RC_ASSERT(problems(report).at(0) == "straggler");
  const std::vector<Straggler>& named = report.communication.value().stragglers;
  RC_ASSERT(named.size() == 1U);
  RC_ASSERT(named[0].rank.value() == planted);
  RC_ASSERT(name_of(named[0].cause) == name_of(job.cause));
  RC_ASSERT(report.provenance.rank.value() == planted);
}

RC_GTEST_PROP(Straggler, IsNeverNamedInAnEvenJob, ()) {
  const MadeUpJob job = any_job();
  const Report report = report_on(simulate(job));
  RC_ASSERT(std::cmp_equal(report.communication.value().ranks_compared, job.ranks));
  RC_ASSERT(report.communication.value().stragglers.empty());
  RC_ASSERT(find(report, "straggler") == nullptr);
}

TEST(Straggler, PredictsTheEvenJobsTime) {
  const Report even = report_on(simulate({}));
  const Report late = report_on(simulate({.is_late = [](int rank, int /*step*/) { return rank == 2; }}));
  EXPECT_THAT(late.findings.at(0).summary, HasSubstr("'load'"));
  EXPECT_NEAR(per_iteration(late, late.findings[0].after_ns.value()) / per_iteration(even, even.windows[0].untraced_ns),
              1, 0.1);
}

TEST(Straggler, MayBeAnotherRankInEachStep) {
  const Report report =
      report_on(simulate({.steps = 16, .is_late = [](int rank, int step) { return rank == step % 4; }}));
  EXPECT_THAT(report.findings.at(0).headline, HasSubstr("a different one"));
  EXPECT_EQ(report.communication.value().stragglers.size(), 4U);
}

TEST(ExposedCommunication, OneRankAsksForTheOthersAndKnowsTheUsersOwnKernels) {
  const MadeUpJob job{.is_late = [](int rank, int /*step*/) { return rank == 2; }, .collective = "swap_halos"};
  const Trace waiting = simulate(job).front();
  EXPECT_FALSE(analysis::analyze(waiting).communication);
  const Report report = analysis::analyze(waiting, {.communication = {"halo"}});
  ASSERT_THAT(problems(report), ElementsAre("exposed-communication"));
  EXPECT_THAT(report.findings[0].obstacles, testing::Contains(HasSubstr("other ranks")));
  EXPECT_EQ(find(report, "kernel-bound"), nullptr);
}

}  // namespace
}  // namespace dispatchprobe::test
