#include "jobs/inputs/find_traces.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "platform/files.hpp"
#include "support/places.hpp"
#include "support/product.hpp"

namespace dispatchprobe::jobs {
namespace {

std::vector<std::filesystem::path> list_traces(const std::vector<std::filesystem::path>& arguments) {
  std::vector<std::filesystem::path> names;
  for (const TraceFile& file : find_traces(arguments).files) names.push_back(file.name);
  return names;
}

TEST(FindTraces, AFolderStandsForItsTracesOnceEachInNaturalOrder) {
  const platform::TemporaryFolder folder;
  const std::string trace = test::read_file(test::fixture("formats/kineto.json"));
  for (const char* name : {"rank10.json", "rank2.json", "rank2.json.gz", ".rank3.json"}) {
    test::write_file(folder.path() / name, trace);
  }
  test::write_file(folder.path() / "config.json", R"({"batch": 8})");
  test::write_file(folder.path() / "train.log", "[rank 2] started");
  test::write_file(folder.path() / "run.nsys-rep", "NVIDIA Tegra Profiler Report");
  test::write_file(folder.path() / "run.sqlite", "SQLite format 3");
  std::filesystem::create_directory(folder.path() / "checkpoints");

  EXPECT_THAT(
      list_traces(std::vector{folder.path(), folder.path() / "." / "rank2.json"}),
      testing::ElementsAre(folder.path() / "rank2.json", folder.path() / "rank10.json", folder.path() / "run.sqlite"));
  EXPECT_THROW(list_traces(std::vector{folder.path() / "checkpoints"}), BadInput);
  EXPECT_THROW(list_traces(std::vector{folder.path() / "absent"}), BadInput);
  EXPECT_THROW(load_only_trace(folder.path()), BadInput);
}

TEST(LoadTrace, ReadsFromAPipe) {
  const test::Outcome outcome =
      test::run_program({.program = "sh",
                         .arguments = {"-c", R"(cat "$1" | "$0" analyze /dev/stdin --format json)",
                                       test::product_path().string(), test::fixture("formats/kineto.json").string()}});
  EXPECT_THAT(outcome.output, testing::HasSubstr("115250")) << outcome;
}

}  // namespace
}  // namespace dispatchprobe::jobs
