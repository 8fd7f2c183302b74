#include "record/tracing.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using Destination = Tracing;

TEST_F(Destination, ThatIsAnotherFileOfTheRunIsRefused) {
  const std::string program = tracing_program().string();
  EXPECT_EQ(trace_command({"--report", (folder.path() / "." / recording.filename()).string()}, {program}).status, 2);
  write_file(recording, "a script");
  EXPECT_EQ(trace_command({}, {program, recording.string()}).status, 2);
  EXPECT_EQ(read_file(recording), "a script");
}

TEST_F(Destination, ThatFillsUpLeavesTheReportOnStandardError) {
  if (!std::filesystem::exists("/dev/full")) GTEST_SKIP() << "this system has no full device";
  const Outcome outcome = trace_command({"--report", "/dev/full"}, {tracing_program().string(), "init", "launch=5"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_NE(outcome.errors.find("cannot write /dev/full"), std::string::npos) << outcome;
  EXPECT_NE(outcome.errors.find("Critical path"), std::string::npos) << outcome;
}

}  // namespace
}  // namespace dispatchprobe::test
