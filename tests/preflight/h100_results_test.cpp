// The fixtures are results of bench/check/on_gpu.sh on an H100, with the GPU's UUID replaced.
#include <gmock/gmock.h>

#include "jobs/check_files.hpp"
#include "preflight/fleet.hpp"
#include "preflight/pairing.hpp"
#include "preflight/result_json.hpp"
#include "preflight/scripted_machine.hpp"
#include "preflight/standing.hpp"
#include "report/check/check_report.hpp"
#include "report/check/fleet_report.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

CheckResult h100_result(const std::string& name) {
  return jobs::read_check_result(fixture("checks/" + name + ".json"));
}

// A node with a GPU for each fixture named, and the first one's status and host.
preflight::FiledResult h100_node(const std::string& node, const std::vector<std::string>& gpus, int time = 0) {
  CheckResult result = h100_result(gpus.front());
  result.node = node;
  result.time = time;
  for (int gpu = 1; gpu < std::ssize(gpus); ++gpu) {
    CheckResult other = h100_result(gpus[static_cast<std::size_t>(gpu)]);
    result.survey.machine.gpus.emplace_back(other.survey.machine.gpus[0]).id = gpu;
    result.survey.setups.emplace_back(other.survey.setups[0]).uuid += std::to_string(gpu);
    result.verdicts.emplace_back(other.verdicts.at(0)).gpu = gpu;
    for (const ProbeResult& probe : other.probes) {
      if (probe.gpu) result.probes.emplace_back(probe).gpu = gpu;
    }
  }
  return {node + "-" + std::to_string(time) + ".json", result};
}

std::string text_of_fleet(std::vector<preflight::FiledResult> results, const preflight::FleetRules& rules = {}) {
  return report::render_text(preflight::review_fleet(std::move(results), {}, rules), {.width = 200});
}

TEST(H100Results, ABaselineOfTheFirstFormatStillHoldsAMachine) {
  const preflight::Expectations expected = jobs::read_expectations(fixture("format/baseline-1.json"), {});
  EXPECT_EQ(expected.baseline->find("launch-cost", 0)->measured.value, 3541.7235);
  const auto held_to_it = [&](const std::string& name, double both_ways) {
    const CheckResult result = h100_result(name);
    ScriptedMachine machine;
    machine.described = result.survey;
    for (const ProbeResult& probe : result.probes) machine.usual.at(probe.name).value = probe.measured.value;
    machine.usual["copy-both-ways"].value = both_ways;
    return machine.check({.expectations = expected});
  };
  EXPECT_EQ(report::check_headline(held_to_it("healthy", 1.22)).substr(0, 4), "PASS");
  EXPECT_THAT(report::check_headline(held_to_it("healthy", 1)), HasSubstr(": copy-both-ways fails;"));
  const CheckResult blocked = held_to_it("blocking", 1.22);
  EXPECT_EQ(blocked.find("launch-cost", 0)->status, CheckStatus::fail);
  EXPECT_THAT(blocked.find("concurrent-streams", 0)->summary, testing::EndsWith("has 8, which allows 6."));
}

TEST(H100Results, OnlyAnIdleAndSoundOneIsABaseline) {
  EXPECT_EQ(preflight::why_no_baseline(h100_result("healthy")), "");
  EXPECT_EQ(preflight::why_no_baseline(h100_result("blocking")), "failed");
  EXPECT_EQ(preflight::why_no_baseline(h100_result("busy")), "found a GPU busy");
  EXPECT_EQ(preflight::why_no_baseline(h100_result("busy-skip")), "found a GPU busy");
}

TEST(H100Results, BusyGpusNeitherStandOutNorHideASlowOne) {
  std::vector<preflight::FiledResult> results;
  results.reserve(11);
  for (int node = 0; node < 11; ++node)
    results.push_back(h100_node(std::to_string(node), {node < 5 ? "healthy" : "busy"}));
  std::ranges::find(results[2].result.probes, "launch-latency", &ProbeResult::name)->measured.value = 30'000;
  const Fleet fleet = preflight::review_fleet(results, {}, {});
  ASSERT_EQ(fleet.outliers.size(), 1U);
  EXPECT_EQ(fleet.outliers[0].node, "2");
}

TEST(H100Results, SkippingAGpuDoesNotClearItsFailure) {
  std::vector results{h100_node("a", {"blocking"}, 1), h100_node("a", {"busy-skip"}, 3)};
  EXPECT_THAT(text_of_fleet(results), AllOf(HasSubstr("FAIL for 1 node, from 2 results: too few alike to compare"),
                                            HasSubstr("See a-1.json"), HasSubstr("GPU 0 went unchecked, being busy.")));
  results.push_back(h100_node("a", {"healthy"}, 2));
  EXPECT_THAT(text_of_fleet(results), testing::StartsWith("WARN"));
}

TEST(H100Results, ALaterCheckOfOneGpuClearsThatGpuAlone) {
  const preflight::FiledResult mended = h100_node("a", {"healthy"}, 2);
  EXPECT_THAT(text_of_fleet({h100_node("a", {"blocking", "healthy"}, 1), mended}), testing::StartsWith("PASS"));
  EXPECT_THAT(text_of_fleet({h100_node("a", {"blocking", "blocking"}, 1), mended}),
              HasSubstr("async-launch (GPU 1) and concurrent-streams (GPU 1) fail;"));
  EXPECT_THAT(text_of_fleet({h100_node("a", {"busy", "busy"}, 1), mended}), ContainsRegex("failed +a: .*--strict"));
}

TEST(H100Results, OneBadNodeOrManyMissingOnesHideNoOther) {
  std::vector results{h100_node("bad", std::vector<std::string>(8, "blocking")), h100_node("slow", {"healthy"})};
  std::ranges::find(results[1].result.probes, "clocks", &ProbeResult::name)->measured.value = 1400;
  preflight::FleetRules rules;
  for (int node = 0; node < 30; ++node) {
    results.push_back(h100_node(std::to_string(node), {"healthy"}));
    rules.expected_nodes.push_back("gone" + std::to_string(node));
  }
  EXPECT_THAT(text_of_fleet(results, rules),
              AllOf(HasSubstr("33 outliers on 2 nodes"), ContainsRegex("slow +clocks"),
                    ContainsRegex("bad +copy-with-compute .GPUs 0-7. .*Also concurrent-streams, pipeline, launch-cost"),
                    ContainsRegex("missing +20 more"), ContainsRegex("failed +bad: async-launch .GPUs 0-7. and"),
                    HasSubstr("nset CUDA_LAUNCH_BLOCKING")));
}

TEST(H100Results, ADiffNamesTheVariablesAndWithManyGpusOnlyWhatMoved) {
  const auto diff = [](const std::vector<std::string>& before, const std::vector<std::string>& after) {
    CheckComparison comparison{.results = {h100_node("a", before).result, h100_node("b", after).result}};
    comparison.probes = preflight::pair_probes(comparison.results[0], comparison.results[1]);
    return report::render_text(comparison, {});
  };
  EXPECT_THAT(diff({"healthy"}, {"blocking"}), AllOf(HasSubstr("CUDA_LAUNCH_BLOCKING=1"), HasSubstr("clocks  ")));
  EXPECT_THAT(diff({"healthy", "healthy"}, {"healthy", "blocking"}),
              AllOf(HasSubstr("GPUs 0-1 · "), HasSubstr("pipeline (GPU 1)"), Not(HasSubstr("clocks"))));
}

TEST(H100Results, AreReadWithWholeNumbersWrittenAsFractions) {
  const auto with_gpu = [](const std::string& number) {
    std::string text = read_file(fixture("checks/healthy.json"));
    return preflight::parse_check_result(text.insert(text.rfind("\"gpu\": 0") + 8, number));
  };
  EXPECT_EQ(with_gpu(".0").verdicts.at(0).gpu, 0);
  EXPECT_THROW(with_gpu(".5"), BadInput);
}

}  // namespace
}  // namespace dispatchprobe::test
