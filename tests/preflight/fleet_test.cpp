#include "preflight/fleet.hpp"

#include <gmock/gmock.h>

#include "preflight/pairing.hpp"
#include "preflight/scripted_machine.hpp"
#include "report/check/fleet_report.hpp"

namespace dispatchprobe::test {
namespace {

preflight::FiledResult node_with(const std::string& node, double launch_ns, const std::string& gpu = "Test GPU") {
  ScriptedMachine machine;
  machine.described.machine.gpus[0].name = gpu;
  machine.usual["launch-cost"] = {launch_ns};
  preflight::FiledResult filed{node + ".json", machine.check()};
  filed.result.node = node;
  filed.result.time = 1000;
  return filed;
}

std::vector<std::string> outliers_among(const std::vector<double>& launch_times) {
  std::vector<preflight::FiledResult> results{node_with("other-kind", 50'000, "Slow GPU")};
  for (const double time : launch_times) results.push_back(node_with(std::to_string(results.size()), time));
  const Fleet fleet = preflight::review_fleet(results, {}, {});
  EXPECT_EQ(fleet.groups.size(), 2U);
  EXPECT_EQ(fleet.status, fleet.outliers.empty() ? CheckStatus::pass : CheckStatus::fail);
  std::vector<std::string> names;
  names.reserve(fleet.outliers.size());
  for (const FleetOutlier& outlier : fleet.outliers) names.push_back(outlier.node + " " + outlier.norm.probe);
  return names;
}

std::vector<std::string> troubles_of(const Fleet& fleet) {
  std::vector<std::string> names;
  names.reserve(fleet.troubles.size());
  for (const FleetTrouble& trouble : fleet.troubles)
    names.push_back(trouble.node + " " + std::string(name_of(trouble.kind)));
  return names;
}

TEST(FleetReview, NamesOnlyWhatIsRareAndFarWorseThanLikeHardware) {
  EXPECT_THAT(outliers_among({3000, 3100, 2900, 9000, 3050, 90'000, 500}),
              testing::ElementsAre("6 launch-cost", "4 launch-cost"));
  EXPECT_THAT(outliers_among({3000, 3000, 3000, 3000, 3300}), testing::IsEmpty());
  EXPECT_THAT(outliers_among({1000, 2000, 3000, 4000, 6000}), testing::IsEmpty());
  EXPECT_THAT(outliers_among({3000, 3000, 9000}), testing::IsEmpty());
}

TEST(FleetReview, CountsWhatIsMissingStaleOrFailed) {
  std::vector results{node_with("A.example.org", 3000), node_with("old", 3000), node_with("bad", 3000),
                      node_with("b", 3000), node_with("future", 3000)};
  results[1].result.time = 800;
  results[2].result.status = CheckStatus::fail;
  results[4].result.time = 9000;
  const Fleet fleet = preflight::review_fleet(
      results, {}, {.expected_nodes = {"a", "b.example.org", "a.elsewhere.org"}, .max_age = 60 * second, .now = 1030});
  EXPECT_THAT(troubles_of(fleet),
              testing::ElementsAre("bad failed", "a.elsewhere.org missing", "future stale", "old stale"));
  EXPECT_EQ(fleet.status, CheckStatus::fail);
  EXPECT_EQ(preflight::review_fleet({}, {}, {}).status, CheckStatus::fail);
}

TEST(FleetReview, ASkippedNodeIsNoPass) {
  std::vector results{node_with("a", 3000)};
  results[0].result.status = CheckStatus::skipped;
  EXPECT_EQ(preflight::review_fleet(results, {}, {}).status, CheckStatus::warn);
  EXPECT_EQ(preflight::review_fleet(results, {}, {.strict = true}).status, CheckStatus::fail);
}

TEST(FleetReview, ALaterResultReplacesAnEarlierOneOfTheSameGpuOnly) {
  std::vector results{node_with("a", 3000), node_with("a", 3000)};
  results[0].result.status = CheckStatus::fail;
  results[1].result.time += 1;
  EXPECT_EQ(preflight::review_fleet(results, {}, {}).status, CheckStatus::pass);
  results[1].result.survey.setups[0].uuid = "GPU-2";
  EXPECT_EQ(preflight::review_fleet(results, {}, {}).status, CheckStatus::fail);
}

TEST(FleetReview, NamesEveryFailedNodeWithItsCauseAndRemedy) {
  std::vector<preflight::FiledResult> results;
  for (int node = 0; node < 40; ++node) {
    CheckResult& result = results.emplace_back(node_with("n" + std::to_string(100 + node), 3000)).result;
    if (node >= 13) continue;
    result.status = CheckStatus::fail;
    result.probes.push_back({"link", 0, CheckStatus::fail, {}, {}, {}, "The link is x4.", "Reseat the card."});
  }
  const std::string text = report::render_text(preflight::review_fleet(results, {}, {}), {});
  EXPECT_THAT(text, testing::StartsWith("FAIL for 13 of 40 nodes:"));
  for (const char* part : {"n100", "n112", "The link is x4.", "Reseat the card."})
    EXPECT_THAT(text, testing::HasSubstr(part));
}

TEST(FleetReview, SaysWhenANewerResultReplacedAFailure) {
  std::vector results{node_with("a", 3000), node_with("a", 3000)};
  results[0].result.status = CheckStatus::fail;
  results[1].result.time += 1;
  EXPECT_THAT(report::fleet_headline(preflight::review_fleet(results, {}, {})),
              testing::HasSubstr("1 failure replaced"));
  results[1].result.status = CheckStatus::fail;
  EXPECT_THAT(preflight::review_fleet(results, {}, {}).replaced, testing::IsEmpty());
}

TEST(FleetReview, NoticesALostGpuButNotAJobThatWasGivenFewer) {
  const auto troubles = [](const std::vector<std::pair<std::string, std::size_t>>& nodes) {
    std::vector<preflight::FiledResult> results;
    for (const auto& [name, gpus] : nodes) {
      CheckResult& result = results.emplace_back(node_with(name, 3000)).result;
      result.time += std::ssize(results);
      result.survey.machine.gpus.resize(gpus, result.survey.machine.gpus[0]);
      result.survey.setups.resize(gpus, result.survey.setups[0]);
    }
    return troubles_of(preflight::review_fleet(results, {}, {}));
  };
  EXPECT_THAT(troubles({{"a", 8}, {"a", 7}}), testing::ElementsAre("a lost-gpu"));
  EXPECT_THAT(troubles({{"a", 2}, {"b", 2}, {"c", 1}}), testing::ElementsAre("c lost-gpu"));
  EXPECT_THAT(troubles({{"a", 8}, {"a", 2}, {"b", 8}, {"c", 8}}), testing::IsEmpty());
  EXPECT_THAT(troubles({{"a", 1}, {"b", 2}, {"c", 4}, {"d", 4}}), testing::IsEmpty());
}

TEST(Pairing, MarksChangesBeyondTolerance) {
  ScriptedMachine machine;
  const CheckResult before = machine.check();
  machine.usual["launch-cost"] = {1000};
  machine.usual["launch-latency"] = {7500};
  machine.usual["concurrent-streams"] = {2};
  machine.usual["numa"] = {0};
  machine.usual["clocks"] = {};
  std::vector<std::string> changes;
  for (const ProbePair& pair : preflight::pair_probes(before, machine.check())) {
    if (pair.change != ProbeChange::same)
      changes.push_back(pair.either().name + " " + std::string(name_of(pair.change)));
  }
  EXPECT_THAT(changes,
              testing::ElementsAre("launch-cost better", "concurrent-streams worse", "clocks unknown", "numa worse"));
}

}  // namespace
}  // namespace dispatchprobe::test
