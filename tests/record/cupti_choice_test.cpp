// Which CUPTI a program gets, and the advice where it does not fit.
#include "record/tracing.hpp"

namespace dispatchprobe::test {
namespace {

class CuptiChoice : public Tracing {
 protected:
  // Only the one that is chosen can give this error.
  bool picks(const std::filesystem::path& file) {
    environment["STAND_IN_CUPTI_ERROR"] = "15";
    return warns(trace_steps("init"), file.filename().string() + ") failed");
  }

  void offer_both() { environment[record::cupti_variable] = stand_in_cupti_file().parent_path().string(); }
};

TEST_F(CuptiChoice, FollowsTheDriver) {
  offer_both();
  EXPECT_TRUE(picks(stand_in_cupti_file()));
  environment["STAND_IN_CUDA_VERSION"] = "12060";
  EXPECT_TRUE(picks(stand_in_cupti_12_file()));
}

TEST_F(CuptiChoice, IsTwelveForAGpuThatThirteenHasDropped) {
  offer_both();
  environment["STAND_IN_CAPABILITY"] = "75";
  EXPECT_TRUE(picks(stand_in_cupti_file()));
  environment["STAND_IN_CAPABILITY"] = "61";
  EXPECT_TRUE(picks(stand_in_cupti_12_file()));
}

TEST_F(CuptiChoice, ThatIsTooNewIsRefusedWithoutBeingCalled) {
  environment["STAND_IN_CUDA_VERSION"] = "12080";
  EXPECT_TRUE(warns(trace_steps("init launch=1"), "is too new for this driver. Set DISPATCHPROBE_CUPTI to CUDA 12's"));
}

TEST_F(CuptiChoice, OfTwelveOneIsTakenThoughItGivesTheNumberOfEleven) {
  environment[record::cupti_variable] = stand_in_cupti_12_file().string();
  for (const char* version : {"18", "26", "28"}) {
    environment["STAND_IN_CUPTI_VERSION"] = version;
    EXPECT_EQ(trace_steps("init launch=3 sync").operations.size(), 3) << version;
  }
  environment["STAND_IN_CUPTI_VERSION"] = "17";
  EXPECT_TRUE(warns(trace_steps("init launch=3"), "is too old"));
}

TEST_F(CuptiChoice, ThatDoesNotKnowTheGpuSaysWhichWayToGo) {
  environment["STAND_IN_CUPTI_ERROR"] = "2";
  EXPECT_TRUE(warns(trace_steps("init"), "The GPU may be newer than this CUPTI. Set DISPATCHPROBE_CUPTI to a newer"));
  EXPECT_TRUE(
      warns(trace_steps("'load=" + stand_in_cupti_file().string() + "' init"), "DISPATCHPROBE_CUPTI has no effect"));
  environment["STAND_IN_CAPABILITY"] = "70";
  EXPECT_TRUE(warns(trace_steps("init"), "CUPTI 13 knows no GPU below compute capability 7.5"));
}

}  // namespace
}  // namespace dispatchprobe::test
