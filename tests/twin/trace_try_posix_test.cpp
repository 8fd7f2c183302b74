#include <gmock/gmock.h>

#include "record/tracing.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using ::testing::HasSubstr;

using TracingToTry = Tracing;

TEST_F(TracingToTry, AProgramThatRunsOnGetsItsRecordingSavedAndACommandForLater) {
  const std::string script =
      R"(cd "$0" && exec "$1" trace --try --calibration none --duration 200ms --report report.txt \
                                -- "$2" init launch-until=report.txt)";
  const Outcome outcome = run_program(
      {"sh", {"-c", script, folder.path().string(), product_path().string(), tracing_program().string()}, environment});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const std::string report = read_file(folder.path() / "report.txt");
  EXPECT_THAT(report, HasSubstr("the program is still running"));
  const std::string command = "dispatchprobe analyze --try ";
  const std::size_t file = report.find(command) + command.size();
  EXPECT_FALSE(store::read_recording(report.substr(file, report.find('\n', file) - file)).operations.empty());
}

TEST_F(TracingToTry, AProgramThatHasEndedHasItsTwinRun) {
  const std::string programs_driver = std::string(library_path_variable) + '=' + environment[library_path_variable];
  environment[library_path_variable] = library_path({"stand-in-driver"});
  const Outcome outcome =
      trace_command({"--try"}, {"env", programs_driver, tracing_program().string(), "init", "stalls=6"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.errors, HasSubstr("t the recorded pace it takes"));  // faithful or not, on a busy machine
}

TEST_F(TracingToTry, ATwinThatCannotRunCostsNeitherTheReportNorTheStatus) {
  const Outcome outcome = run_steps("init stalls=6 exit=7", {"--try"});
  EXPECT_EQ(outcome.status, 7) << outcome;
  EXPECT_THAT(outcome.errors, HasSubstr("host-stall"));
  EXPECT_THAT(outcome.errors, HasSubstr("No gain was measured"));
}

}  // namespace
}  // namespace dispatchprobe::test
