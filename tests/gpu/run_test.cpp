#include <nlohmann/json.hpp>

#include "gpu/on_gpu.hpp"
#include "platform/files.hpp"
#include "support/product.hpp"

namespace dispatchprobe {
namespace {

class RunOnGpu : public test::OnGpu {
 protected:
  static nlohmann::json report_of(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--format", "json"});
    const test::Outcome outcome = test::run_product(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return nlohmann::json::parse(outcome.output);
  }
};

TEST_F(RunOnGpu, TheMainJobIsRecordedWholeAndReadsBackTheSame) {
  const platform::TemporaryFolder folder;
  const std::string file = (folder.path() / "run.dprobe").string();
  const nlohmann::json report = report_of({"run", "--pattern", "h2d-k-d2h", "--streams", "6", "-o", file});
  EXPECT_EQ(report.at("window").at("iterations"), 7);
  EXPECT_EQ(report.at("totals").at("kernels"), (2 + 7) * 24) << "two passes warm up";
  EXPECT_EQ(report.at("totals").at("complete"), true);
  EXPECT_EQ(report.at("totals").at("skipped_records"), 0);
  EXPECT_EQ(report_of({"analyze", file}), report);
}

TEST_F(RunOnGpu, PageableMemoryIsNamedAndPinningIsMeasured) {
  const nlohmann::json report =
      report_of({"run", "--pattern", "h2d-k-d2h", "--memory", "pageable", "--strategy", "pin"});
  EXPECT_EQ(report.at("findings").at(0).at("code"), "pageable-copy");
  EXPECT_EQ(report.at("findings").at(0).at("basis"), "measured");
}

}  // namespace
}  // namespace dispatchprobe
