#include <gmock/gmock.h>

#include <fstream>

#include "cli/workspace.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "support/places.hpp"

// The cases that need more than one trace in memory: folders, archives and jobs. Their README has the true answers.
namespace dispatchprobe::test {
namespace {

using testing::HasSubstr;

class Cases : public testing::Test {
 protected:
  void SetUp() override {
    if (!corpus() || !exists(*corpus() / "../cases")) GTEST_SKIP() << "there are no cases beside DISPATCHPROBE_CORPUS";
  }
  static std::string made_up(const std::string& name) { return (*corpus() / "../cases/made-up" / name).string(); }
  static nlohmann::json report_of(const std::string& name) { return json_from({"analyze", made_up(name)}); }
};

TEST_F(Cases, StragglersAreNamed) {
  const auto slower = report_of("straggler-gpu")["communication"]["stragglers"];
  ASSERT_EQ(slower.size(), 1);
  EXPECT_EQ(slower[0]["rank"], 2);
  EXPECT_EQ(slower[0]["cause"], "slower-kernels");
  EXPECT_EQ(run_product({"analyze", made_up("straggler-gpu"), "--fail-on", "problem"}).status, 1);
  const auto merged = report_of("merged-ranks.json.gz");
  EXPECT_EQ(merged["communication"]["stragglers"].at(0)["process"], 101);
  EXPECT_EQ(merged["findings"].at(0)["ranges"].size(), 1);
}

TEST_F(Cases, AStragglerWithNoStrategyHasAPage) {
  const platform::TemporaryFolder folder;
  const std::filesystem::path page = folder.path() / "page.html";
  EXPECT_EQ(run_product({"analyze", made_up("straggler-gpu"), "--html", page.string()}).status, 0);
  EXPECT_THAT(read_file(page), HasSubstr("straggler"));
}

TEST_F(Cases, ARankThatIsMissingIsNamed) {
  const platform::TemporaryFolder folder;
  for (const char* name : {"rank0.json.gz", "rank1.json.gz", "rank3.json.gz"})
    std::filesystem::copy_file(made_up("straggler-gpu/") + name, folder.path() / name);
  const auto without = json_from({"analyze", folder.path().string()});
  EXPECT_THAT(without["warnings"].dump(), HasSubstr("3 of the job's 4 ranks are here, without rank 2."));
  EXPECT_THAT(without["findings"].dump(), testing::Not(HasSubstr("is transfer")));

  std::ofstream(folder.path() / "rank2.json.gz").close();
  const auto empty = json_from({"analyze", folder.path().string()});
  EXPECT_THAT(empty["warnings"].dump(), HasSubstr("rank2.json.gz is empty or damaged"));
  EXPECT_EQ(empty["totals"]["complete"], false);
}

TEST_F(Cases, CommunicationIsNotLeftToAKernelProfiler) {
  for (const char* name : {"collective-nccl.json.gz", "collective-dpsk.json.gz", "nccl-same-stream.json.gz",
                           "../public/resnet-all-reduce.json.gz"}) {
    const auto findings = report_of(name)["findings"];
    EXPECT_EQ(findings.at(0)["code"], "exposed-communication") << name;
    EXPECT_THAT(findings.dump(), testing::Not(HasSubstr("ncu "))) << name;
  }
}

TEST_F(Cases, WrappedFilesAreReadOnce) {
  EXPECT_EQ(report_of("merged-folder")["totals"]["kernels"], 264);
  EXPECT_THAT(report_of("nested")["warnings"].dump(), HasSubstr("the last by name, iteration_10"));
  for (const char* name : {"trace.json.zst", "trace.zip"}) EXPECT_EQ(report_of(name)["totals"]["kernels"], 120) << name;
}

TEST_F(Cases, DamageIsMendedOrCounted) {
  EXPECT_EQ(report_of("overlong-kernel.json.gz")["totals"]["busy_ns"],
            report_of("overlong-kernel-control.json.gz")["totals"]["busy_ns"]);
  const auto early = report_of("gpu-clock-early.json.gz");
  EXPECT_TRUE(early["start_up"].is_null());
  EXPECT_THAT(early["warnings"].dump(), HasSubstr("clock"));
  const auto lost = report_of("graph-replays-lost.json.gz");
  EXPECT_EQ(lost["steps"]["count"], 20);
  EXPECT_EQ(lost["totals"]["complete"], false);
}

TEST_F(Cases, OtherFormatsAreRefusedByTheirTrueNames) {
  for (const auto& [name, words] : {std::pair("onnxruntime.json.gz", "ONNX Runtime"),
                                    {"legacy-autograd.json", "old autograd profiler"},
                                    {"trace.pftrace", "Perfetto's protobuf"}}) {
    EXPECT_TRUE(ends_with(2, words, {"analyze", made_up(name)}));
  }
}

}  // namespace
}  // namespace dispatchprobe::test
