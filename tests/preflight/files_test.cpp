#include <gmock/gmock.h>

#include "base/utc.hpp"
#include "jobs/check_files.hpp"
#include "platform/files.hpp"
#include "platform/placement.hpp"
#include "preflight/result_json.hpp"
#include "preflight/scripted_machine.hpp"
#include "report/check/check_report.hpp"
#include "support/places.hpp"
#include "support/product.hpp"

namespace dispatchprobe::test {
namespace {

class CheckFiles : public testing::Test {
 protected:
  std::filesystem::path write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((root() / name).parent_path());
    write_file(root() / name, text);
    return root() / name;
  }
  const std::filesystem::path& root() const { return folder_.path(); }

 private:
  platform::TemporaryFolder folder_;
};

auto refused_with(const std::string& words) { return testing::ThrowsMessage<BadInput>(testing::HasSubstr(words)); }

TEST_F(CheckFiles, AResultReadsBackAlsoAsPowerShellSavesIt) {
  ScriptedMachine machine;
  machine.described.cpu_quota = 2.5;
  machine.described.setups[0].pending_driver_model = DriverModel::tcc;
  const CheckResult result = machine.check();
  std::string wide = "\xFF\xFE";
  for (const char letter : report::render_json(result)) wide += {letter < 0 ? '?' : letter, '\0'};
  const CheckResult read = jobs::read_check_result(write("wide.json", wide));
  EXPECT_EQ(read.time, result.time);
  EXPECT_EQ(read.find("launch-cost", 0)->measured.value, 3000);
  EXPECT_EQ(read.verdicts.at(0).culprit, Culprit::neither);
  EXPECT_THAT(machine.check({.expectations = {read}}).notes, testing::IsEmpty());
}

TEST_F(CheckFiles, ADamagedResultIsRefused) {
  const std::string whole = report::render_json(ScriptedMachine().check());
  const auto with = [&](const std::string& was, const std::string& now) {
    return
        [text = std::string(whole).replace(whole.rfind(was), was.size(), now)] { preflight::parse_check_result(text); };
  };
  EXPECT_THAT(with("}", ""), refused_with("not valid JSON"));
  EXPECT_THAT(with("check/1", "check/2"), refused_with("later dispatchprobe"));
  EXPECT_THAT(with("check/1", "report/1"), refused_with("not a result"));
  EXPECT_THAT(with("\"pass\"", "\"fine\""), refused_with("'status'"));
  EXPECT_THAT(with("\"gpu\": null", "\"gpu\": 7"), refused_with("'gpu'"));
  EXPECT_THAT(with("\"value\": 0.0", "\"value\": \"0\""), refused_with("'value'"));
  EXPECT_THAT(with("Z\"", "\""), refused_with("'time'"));
  EXPECT_THAT(with("\"probes\": [", "\"probes\": [], \"was\": ["), refused_with("'probes'"));
}

TEST(UtcTime, IsReadFromAnyZone) {
  for (const char* text : {"2001-09-09T01:46:40Z", "2001-09-09 01:46:40.25+00:00", "2001-09-09T07:16:40+05:30",
                           "2001-09-08T22:16:40-0330"}) {
    EXPECT_EQ(parse_utc(text), 1'000'000'000) << text;
  }
  EXPECT_EQ(parse_utc("2001-02-30T01:46:40Z"), std::nullopt);
}

TEST_F(CheckFiles, ACheckThatDidNotFinishIsNoBaseline) {
  CheckResult result = ScriptedMachine().check();
  result.error = "it hung";
  EXPECT_THAT([&] { jobs::read_expectations(write("a.json", report::render_json(result)), {}); },
              refused_with("no baseline"));
  EXPECT_THAT([] { jobs::read_expectations(fixture("checks/busy.json"), {}); }, refused_with("found a GPU busy"));
}

TEST_F(CheckFiles, LimitsTakeUnitsAndNameTheirMistakes) {
  const preflight::Expectations example = jobs::read_expectations({}, source_root() / "examples/fleet/limits.toml");
  EXPECT_EQ(example.limit_of("launch-cost").fail_above, 20'000);
  EXPECT_EQ(example.limit_of("launch-cost").tolerance, 1);
  EXPECT_EQ(example.limit_of("upload-bandwidth").fail_below, 10e9);
  EXPECT_EQ(example.limit_of("cpu-share").fail_below, 0.6);
  EXPECT_TRUE(example.limit_of("numa").skip);
  for (const auto& [text, words] : {std::pair{"[launch-cots]", "Did you mean 'launch-cost'"},
                                    {"[launch-cost]\r\nfail_abve = '1us'", "l.toml:2"},
                                    {"[launch-cost]\nfail_above = 8", "8us"},
                                    {"[upload-bandwidth]\nfail_below = 20", "20GB/s"},
                                    {"[upload-bandwidth]\nfail_below = '100Gb/s'", "capital B"},
                                    {"[pipeline]\nfail_below = nan", "without quotes"}}) {
    const auto path = write("l.toml", text);
    EXPECT_THAT([&] { jobs::read_expectations({}, path); }, refused_with(words));
  }
}

TEST_F(CheckFiles, ANodeListMayHaveCommentsAndAnyLineEnds) {
  EXPECT_THAT(jobs::read_node_list(write("n", "\xEF\xBB\xBF# rack 1\r\na\r\n\r\nb, c\t# new\rd")),
              testing::ElementsAre("a", "b", "c", "d"));
  EXPECT_THAT(jobs::read_node_list(write("n", "a slots=8\n'b';c")), testing::ElementsAre("a", "b", "c"));
  EXPECT_THAT([&] { jobs::read_node_list(write("n", "gpu[1-4]")); }, refused_with("scontrol"));
  EXPECT_THAT([&] { jobs::read_node_list(write("n", "# none")); }, refused_with("names no node"));
}

TEST_F(CheckFiles, NamesStayTextInJunitAndPrometheus) {
  ScriptedMachine machine;
  machine.described.machine.gpus[0].name = R"(a"b\c)";
  machine.usual["numa"] = {0};
  CheckResult result = machine.check();
  result.node = "<x>&";
  EXPECT_THAT(report::render_junit(result, false),
              testing::AllOf(testing::HasSubstr("\"&#60;x&#62;&#38;\""), testing::HasSubstr("failures=\"0\"")));
  EXPECT_THAT(report::render_junit(result, true), testing::HasSubstr("failures=\"2\""));
  const std::string metrics = report::render_prometheus(result);
  for (const char* line : {R"(name="a\"b\\c")", "dispatchprobe_launch_cost_seconds{gpu=\"0\"} 3e-06\n",
                           "dispatchprobe_check_status{status=\"pass\"} 0\n"}) {
    EXPECT_THAT(metrics, testing::HasSubstr(line));
  }
}

TEST_F(CheckFiles, TheQuotaIsTheTightestOfAGroupAndItsParents) {
  if (test::on_windows) GTEST_SKIP() << "these are Linux's files";
  write("proc/self/cgroup", "0::/pods/one\n");
  write("sys/fs/cgroup/pods/one/cpu.max", "max 100000\n");
  EXPECT_EQ(platform::cpu_quota(root()), std::nullopt);
  write("sys/fs/cgroup/pods/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/cpu.max", "400000 100000\n");
  EXPECT_EQ(platform::cpu_quota(root()), 1.5);
  write("proc/self/cgroup", "4:cpu,cpuacct:/job\n");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(platform::cpu_quota(root()), 0.5);
}

TEST_F(CheckFiles, CoresAreReadFromTheSystemsLists) {
  if (test::on_windows) GTEST_SKIP() << "these are Linux's files";
  write("proc/self/status", "Cpus_allowed:\tf\nCpus_allowed_list:\t0-2,8\n");
  EXPECT_THAT(platform::allowed_cores(root()), testing::ElementsAre(0, 1, 2, 8));
  write("sys/bus/pci/devices/x/local_cpulist", "4,6-7\n");
  write("sys/bus/pci/devices/x/numa_node", "1\n");
  EXPECT_THAT(platform::cores_near_device("x", root()), testing::ElementsAre(4, 6, 7));
  write("sys/bus/pci/devices/x/numa_node", "-1\n");
  EXPECT_THAT(platform::cores_near_device("x", root()), testing::IsEmpty());
}

}  // namespace
}  // namespace dispatchprobe::test
