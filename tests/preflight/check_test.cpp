#include <gmock/gmock.h>

#include "preflight/scripted_machine.hpp"
#include "preflight/standing.hpp"

namespace dispatchprobe::test {
namespace {

using preflight::CheckOptions;
using preflight::IfBusy;
using testing::HasSubstr;

CheckOptions against_a_healthy_baseline() { return {.expectations = {ScriptedMachine().check()}}; }

TEST(Check, PassesAHealthyMachineMeasuringEachProbeOnce) {
  ScriptedMachine machine;
  const auto [result, exit_code] = preflight::run_check(machine, {.strict = true});
  EXPECT_EQ(exit_code, ExitCode::done);
  EXPECT_EQ(result.probes.size(), machine.usual.size());
  for (const ProbeResult& probe : result.probes) {
    EXPECT_EQ(probe.status, CheckStatus::pass) << probe.name;
    EXPECT_EQ(machine.times_measured[probe.name], 1) << probe.name;
  }
}

TEST(Check, JudgesEachFaultOnItsOwnMerits) {
  const std::vector<std::tuple<std::string, Measurement, CheckStatus>> faults{
      {"async-launch", {0}, CheckStatus::fail},
      {"concurrent-streams", {1}, CheckStatus::fail},
      {"concurrent-streams", {2}, CheckStatus::warn},
      {"launch-cost", {30'000}, CheckStatus::pass},
      {"launch-cost", {300'000}, CheckStatus::warn},
      {"copy-with-compute", {0}, CheckStatus::warn},
      {"copy-both-ways", {1}, CheckStatus::warn},
      {"upload-bandwidth", link_seen(6e9, 4, 4), CheckStatus::warn},
      {"upload-bandwidth", link_seen(5e9, 4, 16), CheckStatus::warn},
      {"upload-bandwidth", link_seen(300e9, 4, 1), CheckStatus::pass},  // NVLink to the CPU
      {"clocks", {.value = 300, .evidence = {{"reasons", 0x48}}}, CheckStatus::fail},
      {"clocks", {.value = 900, .evidence = {{"reasons", 0x4}}}, CheckStatus::warn},
      {"clocks", {.value = 900, .evidence = {{"reasons", 0x1}}}, CheckStatus::pass},
      {"batching", batching_seen(20e6, 30e3), CheckStatus::warn},
      {"pipeline", pipeline_seen(1.2, 1.2, 5.5), CheckStatus::warn},
      {"numa", {0}, CheckStatus::warn},
      {"cpu-share", {0.5}, CheckStatus::warn}};
  for (const auto& [name, measured, status] : faults) {
    ScriptedMachine machine;
    machine.usual.at(name) = measured;
    const auto [result, exit_code] = preflight::run_check(machine, {});
    const ProbeResult& probe = *std::ranges::find(result.probes, name, &ProbeResult::name);
    EXPECT_EQ(result.status, status) << name << ": " << probe.summary;
    EXPECT_EQ(probe.remedy.empty(), status == CheckStatus::pass) << name;
    EXPECT_EQ(exit_code, status == CheckStatus::fail ? ExitCode::gate_failed : ExitCode::done) << name;
    EXPECT_EQ(preflight::run_check(machine, {.strict = true}).exit_code == ExitCode::done, status == CheckStatus::pass);
  }
}

TEST(Check, DoesNotFaultACardForHavingOneCopyEngine) {
  ScriptedMachine machine;
  machine.described.machine.gpus[0].async_engines = 1;
  machine.usual["copy-both-ways"] = {1};
  EXPECT_EQ(machine.check().status, CheckStatus::pass);
}

TEST(Check, WarnsOfVariablesAndQuotasThatHurt) {
  ScriptedMachine machine;
  machine.described.machine.settings = CudaSettings{{connections_variable, "32"}, {launch_blocking_variable, "0"}};
  EXPECT_EQ(machine.check().status, CheckStatus::pass);
  machine.described.machine.settings = CudaSettings{{connections_variable, "1"}};
  machine.described.cpu_quota = 0.5;
  const CheckResult result = machine.check();
  EXPECT_THAT(result.find("variables", {})->summary, HasSubstr("CUDA_DEVICE_MAX_CONNECTIONS=1"));
  EXPECT_EQ(result.find("cpu-quota", {})->status, CheckStatus::warn);
}

TEST(Check, ForgivesAHiccupButNotALastingFault) {
  ScriptedMachine machine;
  machine.at_first["launch-cost"] = {{9000}, {9000}};
  EXPECT_EQ(machine.check(against_a_healthy_baseline()).status, CheckStatus::pass);
  machine.usual["launch-cost"] = {9000};
  const CheckResult result = machine.check(against_a_healthy_baseline());
  EXPECT_EQ(result.status, CheckStatus::fail);
  EXPECT_THAT(result.find("launch-cost", 0)->summary, HasSubstr("The baseline has 3.00 µs"));
}

TEST(Check, DoesWithABusyGpuWhatItIsTold) {
  for (const char* finder : {"other-users", "time-slicing"}) {
    for (const auto& [policy, status, code] : {std::tuple{IfBusy::run, CheckStatus::warn, ExitCode::done},
                                               {IfBusy::skip, CheckStatus::skipped, ExitCode::done},
                                               {IfBusy::fail, CheckStatus::fail, ExitCode::gate_failed},
                                               {IfBusy::wait, CheckStatus::fail, ExitCode::run_failed}}) {
      ScriptedMachine machine;
      machine.usual[finder] = {1};
      machine.usual["cpu-share"] = {0.5};  // a warning must not hide that the GPU was skipped
      const auto [result, exit_code] = preflight::run_check(machine, {.if_busy = policy});
      EXPECT_EQ(std::pair(result.status, exit_code), std::pair(status, code)) << finder << ' ' << name_of(policy);
      EXPECT_NE(preflight::why_no_baseline(result), "");
      EXPECT_EQ(machine.times_measured.contains("launch-cost"), policy == IfBusy::run);
    }
  }
}

TEST(Check, DoesNotBlameTheHostForABusyGpu) {
  ScriptedMachine machine;
  machine.usual["time-slicing"] = {0.53};
  machine.usual["launch-latency"] = {2.38e6};
  machine.usual["async-launch"] = {0};
  const CheckResult result = machine.check();
  EXPECT_THAT(result.find("launch-latency", 0)->remedy, HasSubstr("other users"));
  EXPECT_THAT(result.find("async-launch", 0)->remedy, HasSubstr("CUDA_LAUNCH_BLOCKING"));
}

TEST(Check, SpendsNoMoreAttemptsOnWarningsOnceAGpuHasFailed) {
  ScriptedMachine machine;
  machine.usual["async-launch"] = {0};
  machine.usual["concurrent-streams"] = {1};
  machine.usual["pipeline"] = pipeline_seen(1, 1, 1);
  machine.check();
  EXPECT_EQ(machine.times_measured["concurrent-streams"], 3);
  EXPECT_EQ(machine.times_measured["pipeline"], 1);
}

TEST(Check, WaitsUntilTheGpuIsFree) {
  ScriptedMachine machine;
  machine.at_first["other-users"].assign(10, {1});
  EXPECT_EQ(machine.check({.if_busy = IfBusy::wait}).status, CheckStatus::pass);
}

TEST(Check, ASkippedGpuFailsUnderStrict) {
  ScriptedMachine machine;
  machine.usual["other-users"] = {1};
  EXPECT_EQ(machine.check({.if_busy = IfBusy::skip, .strict = true}).status, CheckStatus::fail);
}

TEST(Baseline, ToleranceFollowsItsNoiseAndImprovementsPass) {
  ScriptedMachine machine;
  machine.usual["launch-cost"] = {.value = 6000, .noise = 5};
  machine.usual["graph-replay"] = {100};
  CheckOptions options = against_a_healthy_baseline();
  EXPECT_EQ(machine.check(options).status, CheckStatus::fail);
  std::ranges::find(options.expectations.baseline->probes, "launch-cost", &ProbeResult::name)->measured.noise = 0.3;
  EXPECT_EQ(machine.check(options).status, CheckStatus::pass);
}

TEST(Baseline, OnlyWarnsForTheProbesThatADifferenceAffects) {
  const auto statuses = [](void (*change)(ScriptedMachine&), const char* note) {
    ScriptedMachine machine;
    machine.usual["launch-cost"] = {9000};
    machine.usual["graph-replay"] = {9000};
    change(machine);
    const CheckResult result = machine.check(against_a_healthy_baseline());
    EXPECT_THAT(result.notes.empty() ? "" : result.notes.front(), HasSubstr(note));
    return std::string(name_of(result.find("launch-cost", 0)->status))
        .append(" ")
        .append(name_of(result.find("graph-replay", 0)->status));
  };
  EXPECT_EQ(statuses([](auto& machine) { machine.described.machine.cpu = "Other"; }, "CPU is Other"), "warn fail");
  EXPECT_EQ(statuses([](auto& machine) { machine.described.cpu_quota = 2; }, "quota is 2 cores"), "warn fail");
  EXPECT_EQ(statuses([](auto& machine) { machine.described.machine.gpus[0].name = "B"; }, "card is B"), "warn warn");
  EXPECT_EQ(statuses([](auto& machine) { machine.described.setups[0].mig_profile = "1g.5gb"; }, "MIG"), "warn warn");
  EXPECT_EQ(statuses([](auto& machine) { machine.described.machine.driver_version = "9"; }, "driver is 9"),
            "fail fail");
  EXPECT_EQ(statuses([](auto& machine) { machine.usual["time-slicing"] = {0.5}; }, ""), "warn warn");
}

void add_second_gpu(ScriptedMachine& machine) {
  machine.described.machine.gpus.emplace_back(Gpu(machine.described.machine.gpus[0])).id = 1;
  machine.described.setups.emplace_back(GpuSetup(machine.described.setups[0])).uuid = "GPU-2";
}

TEST(Baseline, HoldsAGpuToItsOwnFiguresWhateverAJobNumbersIt) {
  ScriptedMachine node;
  add_second_gpu(node);
  node.at_first["upload-bandwidth"] = {{50e9}};
  const CheckOptions options{.expectations = {node.check()}};
  ScriptedMachine job;
  EXPECT_EQ(job.check(options).status, CheckStatus::fail);
  job.described.setups[0].uuid = "GPU-2";
  EXPECT_EQ(job.check(options).status, CheckStatus::pass);
}

TEST(Baseline, NotesEachDifferenceOnce) {
  ScriptedMachine machine;
  machine.described.setups[0].mps = true;
  add_second_gpu(machine);
  EXPECT_THAT(machine.check(against_a_healthy_baseline()).notes,
              testing::ElementsAre("The number of visible GPUs is 2, and the baseline's is 1.",
                                   "On GPUs 0-1, MPS is on, and the baseline's is off."));
}

TEST(Limits, BoundSkipAndNeverPassUnchecked) {
  ScriptedMachine machine;
  machine.usual["clocks"] = {.lack = "no NVML"};
  machine.usual["async-launch"] = {0};
  const CheckResult result =
      machine.check({.expectations = {.limits = {{"launch-cost", {.warn_above = 1000, .fail_above = 2000}},
                                                 {"upload-bandwidth", {.warn_below = 30e9, .fail_below = 20e9}},
                                                 {"clocks", {.fail_below = 1000}},
                                                 {"async-launch", {.skip = true}}}}});
  EXPECT_EQ(result.find("launch-cost", 0)->status, CheckStatus::fail);
  EXPECT_EQ(result.find("upload-bandwidth", 0)->status, CheckStatus::warn);
  EXPECT_EQ(result.find("clocks", 0)->status, CheckStatus::warn);
  EXPECT_EQ(result.find("async-launch", 0)->status, CheckStatus::skipped);
}

DriverVerdict verdict_under_wddm(const Measurement& batching, const Measurement& pipeline,
                                 const char* card = "RTX A6000") {
  ScriptedMachine machine;
  machine.described.machine.gpus[0].name = card;
  machine.described.setups[0].driver_model = DriverModel::wddm;
  machine.described.setups[0].hardware_scheduling = true;
  machine.usual["batching"] = batching;
  machine.usual["pipeline"] = pipeline;
  return machine.check().verdicts.at(0);
}

TEST(DriverVerdict, TellsTheSuspectsApart) {
  const Measurement prompt = batching_seen(9e3, 8e3);
  const Measurement held = batching_seen(20e6, 30e3);
  EXPECT_EQ(verdict_under_wddm(prompt, pipeline_seen(5.5, 5.5, 5.5)).culprit, Culprit::neither);
  EXPECT_EQ(verdict_under_wddm(held, pipeline_seen(1.1, 5.5, 5.5)).culprit, Culprit::batching);
  EXPECT_EQ(verdict_under_wddm(held, pipeline_seen(1.1, 1.1, 5.5)).culprit, Culprit::both);
  EXPECT_EQ(verdict_under_wddm(prompt, pipeline_seen(1, 1, 1)).culprit, Culprit::inconclusive);
  EXPECT_EQ(verdict_under_wddm(batching_seen(2e6, 2e6), pipeline_seen(5.5, 5.5, 5.5)).culprit, Culprit::inconclusive);
  const DriverVerdict queue = verdict_under_wddm(prompt, pipeline_seen(1.1, 1.1, 5.5));
  EXPECT_THAT(queue.summary, HasSubstr("WDDM (hardware scheduling on): copy queue, not batching."));
  EXPECT_THAT(queue.summary, HasSubstr("(asyncEngineCount) is 2"));
  EXPECT_THAT(queue.remedy, testing::AllOf(HasSubstr("rotate"), testing::Not(HasSubstr("TCC"))));
}

TEST(DriverVerdict, NeverAdvisesTccForAGeForce) {
  const auto remedy = [](const char* card) {
    return verdict_under_wddm(batching_seen(20e6, 30e3), pipeline_seen(1.1, 5.5, 5.5), card).remedy;
  };
  EXPECT_THAT(remedy("RTX A6000"), HasSubstr("nvidia-smi -g GPU-1 -dm 1"));
  EXPECT_THAT(remedy("NVIDIA GeForce RTX 3080"),
              testing::AllOf(HasSubstr("cudaStreamQuery"), testing::Not(HasSubstr("TCC"))));
}

}  // namespace
}  // namespace dispatchprobe::test
