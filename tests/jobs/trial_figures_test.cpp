#include "measure/trial_figures.hpp"

#include <gtest/gtest.h>

#include <random>

#include "measure/sweep.hpp"
#include "measure/trials.hpp"
#include "report/sweep_report.hpp"

namespace dispatchprobe::measure {
namespace {

std::vector<PassTimes> passes_of(const std::vector<Nanos>& times) {
  std::vector<PassTimes> passes;
  passes.reserve(times.size());
  for (const Nanos time : times) passes.push_back({time, time / 2});
  return passes;
}

Trial figures_for(const std::vector<PassTimes>& passes, const std::vector<PassTimes>& baseline, Nanos setup = 0) {
  Trial trial{.setup_ns = setup, .verified = true};
  work_out_figures(trial, passes, Trial{.setup_ns = 100}, baseline);
  return trial;
}

TEST(TracedPasses, OutlastAGapBetweenCounterSamples) {
  EXPECT_EQ(passes_to_trace(2 * millisecond, false), 7U);
  EXPECT_EQ(passes_to_trace(2 * millisecond, true), 75U);
  EXPECT_EQ(passes_to_trace(second, true), 3U);
}

TEST(TrialFigures, OneDisturbedPassMovesNeitherMedianNorInterval) {
  const Trial trial = figures_for(passes_of({250, 250, 250, 9000, 250, 250, 250, 250, 250}),
                                  passes_of(std::vector<Nanos>(9, 1000)), 1700);
  EXPECT_EQ(std::tuple(trial.pass_ns, trial.host_ns, trial.speedup, trial.low, trial.high),
            std::tuple(250, 125, 4.0, 4.0, 4.0));
  EXPECT_EQ(trial.pays_after_passes, 3);
}

TEST(TrialFigures, NoiseAloneRarelyReadsAsADifference) {
  std::mt19937 random(1);
  const auto noisy = [&] {
    std::vector<Nanos> times(15);
    for (Nanos& time : times) time = 1000 + static_cast<Nanos>(random() % 500);
    return passes_of(times);
  };
  int differences = 0;
  for (int experiment = 0; experiment < 1000; ++experiment) {
    const Trial trial = figures_for(noisy(), noisy());
    differences += is_faster(trial) || is_slower(trial) ? 1 : 0;
  }
  EXPECT_LE(differences, 50);
}

TEST(TrialFigures, AnUrgentPartsDelayIsWhatIsCompared) {
  const Trial trial = figures_for(std::vector<PassTimes>(7, {1100, 0, 50}), std::vector<PassTimes>(7, {1000, 0, 500}));
  EXPECT_EQ(trial.pass_ns, 1100);
  EXPECT_EQ(trial.speedup, 10.0);
}

Trial tried(const char* name, double speedup, bool verified = true) {
  return {.strategy = name,
          .pass_ns = 1000,
          .speedup = speedup,
          .low = speedup - 0.05,
          .high = speedup + 0.05,
          .verified = verified};
}

TEST(TrialFigures, AWrongResultCannotWin) {
  std::vector<Trial> trials{tried("baseline", 1),
                            {.strategy = "skipped", .skipped = "why"},
                            tried("wrong", 9, false),
                            tried("slow", 0.5),
                            tried("fast", 2)};
  rank_trials(trials);
  std::string order;
  for (const Trial& trial : trials) order += trial.strategy + " ";
  EXPECT_EQ(order, "baseline fast slow wrong skipped ");
}

TEST(Sweeps, TheWinnerChangesOnlyBeyondTheNoise) {
  Sweep sweep{.axes = {{"kernel-time", "ns", {{1, "1 ns"}, {2, "2 ns"}, {3, "3 ns"}, {4, "4 ns"}}}}};
  sweep.cells = {{{0}, {tried("baseline", 1), tried("graph", 4), tried("pdl", 2)}},
                 {{1}, {tried("baseline", 1), tried("pdl", 2.03), tried("graph", 2)}},
                 {{2}, {tried("baseline", 1), tried("pdl", 1.5), tried("graph", 1.1)}},
                 {{3}, {tried("baseline", 1), tried("pdl", 1.01), tried("graph", 1)}}};
  choose_winners(sweep);
  ASSERT_EQ(sweep.changes.size(), 2U);
  const std::string text = report::render_sweep_text(sweep, {});
  EXPECT_NE(text.find("from graph to pdl between kernel-time 2 ns and 3 ns"), std::string::npos) << text;
  EXPECT_NE(text.find("from pdl to baseline between kernel-time 3 ns and 4 ns"), std::string::npos) << text;
}

}  // namespace
}  // namespace dispatchprobe::measure
