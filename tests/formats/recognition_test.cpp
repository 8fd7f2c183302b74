#include <gmock/gmock.h>

#include "platform/files.hpp"
#include "platform/system.hpp"
#include "samples.hpp"
#include "support/places.hpp"
#include "support/product.hpp"

namespace dispatchprobe::test {
namespace {

TEST(Recognition, NamesWhatItDoesNotRead) {
  using testing::HasSubstr;
  EXPECT_THAT(refusal_of(sqlite_file("CREATE TABLE StringTable (a); CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (a)")),
              HasSubstr("nvprof"));
  EXPECT_THAT(refusal_of(sqlite_file("CREATE TABLE orders (a)")), HasSubstr("SQLite database of another program"));
  EXPECT_THAT(refusal_of(gzipped(R"({"traceEvents": [
      {"ph": "M", "pid": 701, "name": "process_name", "args": {"name": "/host:CPU"}},
      {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:TPU:0"}},
      {"ph": "X", "pid": 1, "tid": 2, "ts": 5, "dur": 1, "name": "fusion"}, {}]})")),
              HasSubstr("TPU"));
  EXPECT_THAT(refusal_of(R"([{"ph": "X", "cat": "v8", "ts": 5, "dur": 1, "name": "gc"}])"), HasSubstr("Chrome trace"));
  EXPECT_THAT(refusal_of(R"({"schema": "dispatchprobe.report/1"})"), HasSubstr("is a report"));
  for (const char* json : {"{}", "[]", "[1, 2]", R"([{"id": 1}])", R"({"traceEvents": 5})", "[section]"}) {
    EXPECT_THAT(refusal_of(json), HasSubstr("not a trace")) << json;
  }
  EXPECT_THAT(refusal_of(""), HasSubstr("is empty"));
  EXPECT_THAT(refusal_of("PK\x03\x04 more"), HasSubstr("archive"));
  EXPECT_THAT(refusal_of("start,end\n1,2\n", "trace.json"), HasSubstr("trace.json is of an unknown format"));
}

TEST(Recognition, GoesByContentAndNotByName) {
  EXPECT_EQ(import_bytes(sample_kineto(), "trace.sqlite.gz").provenance.tracer, Tracer::kineto);
  EXPECT_EQ(import_bytes(gzipped(sample_nsight()), "trace.json").provenance.tracer, Tracer::nsight_systems);
}

TEST(Recognition, AFileNameCannotSteerTheTerminal) {
  if (on_windows) GTEST_SKIP() << "Windows allows no control character in a name";
  EXPECT_EQ(refusal_of("?", "a\x1b[2J").find('\x1b'), std::string::npos);
  EXPECT_EQ(import_bytes(sample_kineto(), "a\x1b[2J").provenance.title, "a\uFFFD[2J");
}

// PATH holds one folder, where a script can stand in for nsys.
class NsightReport : public testing::Test {
 protected:
  static constexpr std::string_view report = "NVIDIA Tegra Profiler Report 1.\n";

  void SetUp() override { platform::set_environment_variable("PATH", folder.path().string()); }
  void TearDown() override { platform::set_environment_variable("PATH", usual_path); }

  void install_nsys(const std::string& script) const {
    write_file(folder.path() / "nsys", "#!/bin/sh\nPATH=/usr/bin:/bin\n" + script);
    std::filesystem::permissions(folder.path() / "nsys", std::filesystem::perms::owner_all);
  }

  const std::string usual_path = platform::environment_variable("PATH").value_or("");
  const platform::TemporaryFolder folder;
};

TEST_F(NsightReport, WithoutNsysGivesTheCommandToRun) {
  EXPECT_THAT(
      refusal_of(report, "my run.nsys-rep"),
      testing::ContainsRegex(R"(nsys export --type sqlite --output '.*[/\]my run.sqlite' '.*[/\]my run.nsys-rep')"));
}

TEST_F(NsightReport, IsReadThroughNsys) {
  if (on_windows) GTEST_SKIP() << "the stand-in for nsys is a shell script";
  write_file(folder.path() / "nsys.export", sample_nsight());
  install_nsys(R"(test "$1 $2 $3 $4" = "export --type sqlite --output" && test -f "$6" && cp "$0.export" "$5")");
  const Trace trace = import_bytes(report, "run.nsys-rep");
  EXPECT_EQ(trace.operations.size(), 2U);
  EXPECT_EQ(trace.provenance.title, "run.nsys-rep");
}

TEST_F(NsightReport, PassesOnWhyNsysFailed) {
  if (on_windows) GTEST_SKIP() << "the stand-in for nsys is a shell script";
  install_nsys("echo 'Report is too new' >&2; exit 1");
  EXPECT_THAT(refusal_of(report), testing::HasSubstr("Report is too new"));
}

}  // namespace
}  // namespace dispatchprobe::test
