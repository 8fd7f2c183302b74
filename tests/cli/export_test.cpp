#include <gmock/gmock.h>

#include <map>

#include "base/text.hpp"
#include "cli/workspace.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

std::string awkward_timeline() { return fixture("formats/awkward-timeline.json").string(); }

class Export : public Workspace {
 protected:
  static std::string csv_of(const std::string& trace, const std::string& rows) {
    const Outcome outcome = run_product({"export", trace, "--to", "csv", "--rows", rows});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.output.substr(outcome.output.find('\n') + 1);
  }

  // Each slice, with the name of its track as "track".
  static std::vector<nlohmann::json> slices_of(const std::string& trace) {
    const auto document = nlohmann::json::parse(run_product({"export", trace, "--to", "perfetto"}).output);
    std::map<int, std::string> tracks;
    std::vector<nlohmann::json> slices;
    for (const nlohmann::json& event : document.at("traceEvents")) {
      if (event.at("name") == "thread_name") {
        const std::string name = event.at("args").at("name");
        tracks[event.at("tid")] = name.substr(0, name.rfind(" ·"));
      }
      if (event.at("ph") == "X") slices.emplace_back(event)["track"] = tracks.at(event.at("tid"));
    }
    return slices;
  }

  static nlohmann::json awkward_slice(const std::string& name) {
    for (const nlohmann::json& slice : slices_of(awkward_timeline())) {
      if (slice.at("name") == name && slice.at("cat") != "evidence") return slice;
    }
    throw std::out_of_range("no slice is named " + name);
  }
};

TEST_F(Export, PerfettoKeepsNamesAndNanosecondsFromTheStart) {
  const nlohmann::json kernel = awkward_slice(R"(</script><b>"quoted", \ and µ)");
  EXPECT_EQ(kernel.at("ts"), 6.007);
  EXPECT_EQ(kernel.at("dur"), 30);
  EXPECT_EQ(kernel.at("args").at("grid"), "4 × 2 × 1");
}

TEST_F(Export, PerfettoGivesOverlappingWorkTheLowestFreeLane) {
  EXPECT_EQ(awkward_slice("=cmd|' /C calc'!A0").at("track"), "stream 7, lane 2");
  EXPECT_EQ(awkward_slice("graph_node_one").at("track"), "stream 7, lane 3");
  EXPECT_EQ(awkward_slice("of_no_length").at("track"), "stream 7");
  EXPECT_EQ(awkward_slice("graph_node_two").at("track"), "stream 7, lane 2");
  EXPECT_EQ(awkward_slice("as long as its call").at("track"), "thread 1");
  EXPECT_EQ(awkward_slice("crosses its neighbour").at("track"), "thread 1, lane 2");
}

TEST_F(Export, PerfettoJoinsACallToAllThatItIssued) {
  const nlohmann::json launch = awkward_slice("cudaGraphLaunch");
  EXPECT_EQ(launch.at("flow_out"), true);
  EXPECT_EQ(awkward_slice("graph_node_one").at("bind_id"), launch.at("bind_id"));
  EXPECT_EQ(awkward_slice("graph_node_two").at("bind_id"), launch.at("bind_id"));
  EXPECT_NE(awkward_slice("copy to device").at("bind_id"), launch.at("bind_id"));
  EXPECT_FALSE(awkward_slice("with_no_call").contains("flow_in"));
  EXPECT_FALSE(awkward_slice("before_its_call").contains("flow_in"));
  EXPECT_TRUE(ends_with(0, "1 operation has no arrow", {"export", awkward_timeline(), "--to", "perfetto"}));
}

TEST_F(Export, FindingsAreThoseOfTheReport) {
  const std::string trace = write("starved.json", starved_chain);
  const nlohmann::json finding = json_from({"analyze", trace}).at("findings").at(0);
  const std::vector<nlohmann::json> slices = slices_of(trace);
  EXPECT_EQ(slices.at(1).at("track"), "problem: launch-bound");
  EXPECT_EQ(slices.at(1).at("args").at("cost_ns"), finding.at("cost_ns"));
  EXPECT_EQ(slices.at(2).at("track"), "problem: launch-bound, calls");
  EXPECT_THAT(csv_of(trace, "findings"),
              testing::StartsWith("launch-bound,problem,launch-gaps," + finding.at("cost_ns").dump() + ","));
}

TEST_F(Export, RangeChoosesTheWindowWhereThereIsOne) {
  const std::string trace = write("starved.json", starved_chain);
  EXPECT_THAT(run_product({"export", trace, "--to", "perfetto", "--range", "step"}).output,
              testing::HasSubstr(R"("chosen_by":"range 'step'")"));
  EXPECT_TRUE(
      ends_with(2, "no range 'stop'", {"export", trace, "--to", "csv", "--rows", "findings", "--range", "stop"}));
  EXPECT_TRUE(ends_with(2, "has neither", {"export", trace, "--to", "csv", "--range", "step"}));
  EXPECT_TRUE(ends_with(2, "name is empty", {"export", trace, "--to", "workload", "--range", ""}));
  EXPECT_TRUE(ends_with(2, "'--to workload' only", {"export", trace, "--to", "perfetto", "--anonymize"}));
}

TEST_F(Export, CsvKeepsNamesAsTextAndLeavesTheUnknownEmpty) {
  const std::string csv = csv_of(awkward_timeline(), "operations");
  const auto rows = split_list(trimmed(csv), '\n');
  ASSERT_EQ(rows.size(), 8);
  EXPECT_EQ(rows[0], R"(kernel,"</script><b>""quoted"", \ and µ",6007,36007,30000,1,0,7,,false,,,,,)"
                     "4,2,1,128,1,1,32,1024,0,cudaLaunchKernel,0,5001,1,'=SUM(A1)");
  EXPECT_THAT(std::string(rows[1]), testing::StartsWith("kernel,'=cmd|"));
  EXPECT_EQ(rows[5],
            "copy,copy to device,60000,63000,3000,1,0,8,,false,4096,to-device,pinned,device,,,,,,,,,"
            "3,cudaMemcpyAsync,30000,30000,1,'=SUM(A1)");
  EXPECT_EQ(rows[6], "kernel,with_no_call,100000,103000,3000,1,0,8,,false,,,,,,,,,,,,,,,,,,");
  EXPECT_THAT(csv_of(awkward_timeline(), "calls"),
              testing::HasSubstr("\n1,cudaLaunchKernel,10000,15000,5000,1,1,'=SUM(A1) > as long as its call\n"));
  EXPECT_THAT(csv_of(awkward_timeline(), "ranges"),
              testing::StartsWith("annotation,'=SUM(A1),0,50000,50000,1,1,\n"
                                  "operator,as long as its call,10000,15000,5000,1,1,'=SUM(A1)\n"));
}

TEST_F(Export, ATraceWithNoWorkGivesEmptyTables) {
  const std::string trace = write("idle.json", R"({"schemaVersion": 1, "traceEvents": [
    {"ph":"X","cat":"cpu_op","name":"add","pid":1,"tid":1,"ts":1000,"dur":5}]})");
  EXPECT_EQ(csv_of(trace, "operations"), "");
  EXPECT_EQ(csv_of(trace, "findings"), "");
  EXPECT_EQ(slices_of(trace).size(), 1);
}

TEST_F(Export, AnUnwritablePathFailsBeforeTheTraceIsRead) {
  for (const char* format : {"perfetto", "csv"})
    EXPECT_TRUE(ends_with(2, "cannot write", {"export", path("absent"), "--to", format, "-o", path("no/out")}));
  EXPECT_TRUE(ends_with(2, "name is empty", {"export", awkward_timeline(), "--to", "csv", "-o", ""}));
}

TEST_F(Export, AFailureLeavesTheOldOutputAndNothingElse) {
  const std::string old = write("out/old.csv", "kept");
  EXPECT_TRUE(ends_with(2, "not a trace", {"export", write("bad.json", "{}"), "--to", "csv", "-o", old}));
  EXPECT_TRUE(ends_with(2, "uses already", {"export", old, "--to", "csv", "-o", old}));
  EXPECT_EQ(read_file(old), "kept");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path("out")), {}), 1);
  const std::string recording = write("other.dprobe", "kept");
  EXPECT_TRUE(ends_with(2, "name for a recording", {"export", awkward_timeline(), "--to", "csv", "-o", recording}));
  EXPECT_EQ(read_file(recording), "kept");
}

TEST_F(Export, RefusesAnUnknownFormatAndAnotherFormatsOption) {
  EXPECT_TRUE(ends_with(2, "Did you mean 'perfetto'?", {"export", awkward_timeline(), "--to", "perfeto"}));
  EXPECT_TRUE(ends_with(2, "'--to folded' only", {"export", awkward_timeline(), "--to", "csv", "--weight", "idle"}));
  EXPECT_TRUE(ends_with(2, "'--to csv' only", {"export", awkward_timeline(), "--to", "perfetto", "--rows", "calls"}));
}

TEST_F(Export, AnExportIsNotMistakenForATrace) {
  const std::string trace = write("job/rank0.json", starved_chain);
  ASSERT_EQ(run_product({"export", trace, "--to", "perfetto", "-o", path("job/timeline.json")}).status, 0);
  EXPECT_TRUE(ends_with(2, "an export for Perfetto", {"analyze", path("job/timeline.json")}));
  EXPECT_EQ(json_from({"analyze", path("job")}).at("totals"), json_from({"analyze", trace}).at("totals"));
}

}  // namespace
}  // namespace dispatchprobe::test
