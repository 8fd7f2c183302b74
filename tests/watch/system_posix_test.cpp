#include <fmt/core.h>

#include <csignal>
#include <list>

#include "base/shell.hpp"
#include "watch/machine_meter.hpp"
#include "watch/watching.hpp"

namespace dispatchprobe::test {
namespace {

// Null if there is none.
json process_in(json& sample, std::int64_t pid) {
  for (const json& process : sample["processes"]) {
    if (process["pid"] == pid) return process;
  }
  return nullptr;
}

void forbid_unnamed_fields(json& schema) {
  if (schema.contains("properties")) schema["additionalProperties"] = false;
  if (schema.contains("examples")) schema["enum"] = schema["examples"];
  for (json& part : schema) {
    if (part.is_structured()) forbid_unnamed_fields(part);
  }
}

class WatchSystem : public Watching {
 protected:
  WatchSystem() {
    std::filesystem::create_directory(path("dev"));
    for (const char* file : {"libcuda.so.1", "dev/nvidia-uvm", "other"}) write(file, "x");
  }

  static std::string program() { return (product_path().parent_path() / "watched_program").string(); }

  std::int64_t start(const std::string& way, const std::string& name, const std::string& mapped = "libcuda.so.1") {
    const std::string said = fmt::format("pid{}", programs_.size());
    programs_.emplace_back(platform::Command{program(), {way, name, path(mapped)}, {}, path(said)});
    EXPECT_TRUE(eventually([&] { return contents(said).ends_with('\n'); }));
    return std::stoll(contents(said));
  }

  Outcome shell(const std::string& script) const {
    return run_program(
        {"sh",
         {"-c", fmt::format("cd {}\n{}", shell_word(path("")), script), product_path().string(), program()},
         environment()});
  }

  std::list<platform::ChildProcess> programs_;
};

TEST_F(WatchSystem, TellsAProcessThatRunsFromOneThatSleeps) {
  const std::int64_t spinner = start("spin", "spinner");
  const std::int64_t sleeper = start("sleep", "sleeper");
  answer(working_gpu + fmt::format("0 GPUS 2\n0 USER {0} 1000\n1 USER {0} 24\n1 MPS_USER {0} 24\n1 MPS_USER {1} {2}\n",
                                   spinner, sleeper, ~std::uint64_t{0}));
  start_watching();
  json sample = await([&](json& each) {
    return process_in(each, spinner)["busiest_thread"] > 0 && process_in(each, sleeper)["cpu_cores"] == 0;
  });
  const json running = process_in(sample, spinner);
  EXPECT_EQ(running["name"], "spinner");
  EXPECT_EQ(running["gpus"], json({0, 1}));
  EXPECT_EQ(running["gpu_memory_bytes"], 1024);
  EXPECT_GT(running["cpu_cores"], 0);
  EXPECT_GT(running["memory_bytes"], 0);
  EXPECT_TRUE(process_in(sample, sleeper).at("gpu_memory_bytes").is_null());  // as under WDDM
}

TEST_F(WatchSystem, NoticesAThreadThatWakesAfterALongRest) {
  const std::int64_t pid = start("wake", "late");
  answer(working_gpu + fmt::format("0 USER {} 1024\n", pid));
  start_watching();
  for (int sample = 0; sample < 3; ++sample)
    await([&](json& each) { return process_in(each, pid)["busiest_thread"] == 0; });
  programs_.back().interrupt();
  await([&](json& each) { return process_in(each, pid)["busiest_thread"] > 0; });
}

TEST_F(WatchSystem, AProcessThatExitsLosesItsFigures) {
  const std::int64_t pid = start("sleep", "brief");
  answer(working_gpu + fmt::format("0 USER {} 1024\n", pid));
  start_watching();
  await([&](json& sample) { return process_in(sample, pid)["name"] == "brief"; });
  programs_.back().kill();  // and it stays a zombie
  json sample = await([&](json& each) { return process_in(each, pid)["start"].is_null(); });
  EXPECT_TRUE(process_in(sample, pid).at("cpu_cores").is_null());
  EXPECT_TRUE(process_in(sample, pid).at("memory_bytes").is_null());
  answer(working_gpu);
  await([&](json& each) { return process_in(each, pid).is_null(); });
}

TEST_F(WatchSystem, AHostsPidIsNotTakenForTheLocalProcessWithItsNumber) {
  const std::int64_t namesake = start("sleep", "namesake", "other");
  const std::int64_t real = start("sleep", "real", "dev/nvidia-uvm");
  answer(working_gpu + fmt::format("0 USER {} 1024\n", namesake));
  start_watching();
  json sample = await([&](json& each) { return process_in(each, real)["name"] == "real"; });
  EXPECT_EQ(process_in(sample, namesake)["gpu_memory_bytes"], 1024);
  EXPECT_TRUE(process_in(sample, namesake).at("name").is_null());
  EXPECT_TRUE(process_in(sample, real).at("gpu_memory_bytes").is_null());
  EXPECT_EQ(process_in(sample, real)["gpus"], json::array({0}));
  EXPECT_THAT(sample["notes"].dump(), HasSubstr("outside this container"));
}

TEST_F(WatchSystem, FollowsOnlyTheChosenProcessAndSaysWhenItHasEnded) {
  answer(working_gpu + fmt::format("0 USER {} 1024\n", start("sleep", "unchosen")));
  start_watching({"--pid", std::to_string(start("sleep", "chosen", "other"))});
  const json processes = await([](json& /*sample*/) { return true; })["processes"];
  ASSERT_EQ(processes.size(), 1U);
  EXPECT_EQ(processes[0]["name"], "chosen");
  programs_.pop_back();
  EXPECT_THAT(await([](json& sample) { return sample["processes"].empty(); })["notes"].dump(), HasSubstr("has ended"));
}

// The watcher is stopped meanwhile, so that it never sees the pid unused.
TEST_F(WatchSystem, AReusedPidStartsAfresh) {
  const std::string in_own_pids = "unshare --map-root-user --pid --fork --kill-child --mount-proc sh ";
  if (shell(in_own_pids + "-c 'echo 9 >/proc/sys/kernel/ns_last_pid'").status != 0)
    GTEST_SKIP() << "this system lets no test choose a pid";
  answer(working_gpu + "0 USER 30000 1024\n");
  write("reuse.sh", R"(
    await() { for _ in $(seq 1200); do grep -qs "$1" "$2" && return; sleep 0.05; done; exit 1; }
    start() { echo 29999 >/proc/sys/kernel/ns_last_pid; "$program" sleep "$1" "$PWD/libcuda.so.1" >"$1" & await 30000 "$1"; }
    program=$2
    start first
    "$1" watch --interval 100ms --format json >samples & all=$!
    "$1" watch --interval 100ms --pid 30000 >chosen & one=$!
    await first samples; await first chosen
    kill -STOP $all $one; kill 30000; wait 30000
    start second
    kill -CONT $all $one
    await '"second".*}$' samples; await 'has ended' chosen)");
  const Outcome outcome = shell(in_own_pids + R"(reuse.sh "$0" "$1")");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const json first = await([](json& sample) { return sample["processes"][0]["name"] == "first"; })["processes"][0];
  const json later = await([](json& sample) { return sample["processes"][0]["name"] == "second"; })["processes"][0];
  EXPECT_NE(first["start"], later["start"]);
  EXPECT_TRUE(later["cpu_cores"].is_null());
  EXPECT_THAT(contents("chosen"), Not(HasSubstr("second")));
}

TEST_F(WatchSystem, NamesStayText) {
  answer(working_gpu + fmt::format("0 USER {} 1024\n", start("sleep", "\x1b[2J\"\\\n<b>) \xff")));
  const std::string lines = watch_once({"-o", path("kept")}).output;
  EXPECT_THAT(lines, HasSubstr("(�[2J\"\\�<b>) �) on GPU 0"));
  EXPECT_THAT(watch_once({"--format", "prometheus"}).output, HasSubstr(R"(name="�[2J\"\\�<b>) �"} 1024)"));
  EXPECT_THAT(run_product({"analyze", path("kept"), "--html", path("a.html")}).output, HasSubstr("�[2J"));
  EXPECT_THAT(contents("a.html"), testing::AllOf(HasSubstr("u003cb>"), Not(HasSubstr("<b>"))));
}

TEST_F(WatchSystem, EndsWhenItsReaderLeavesAndDiesOfAnInterrupt) {
  EXPECT_THAT(shell(R"("$0" watch --interval 100ms | head -n 1)").output, HasSubstr("dispatchprobe watch"));
  start_watching();
  await([](json& /*sample*/) { return true; });
  watcher_->interrupt();
  EXPECT_EQ(watcher_->wait(), 128 + SIGINT);
}

TEST_F(WatchSystem, SaysWhenTheDiskIsFull) {
  for (const char* script :
       {R"("$0" watch --interval 100ms -o /dev/full)", R"("$0" watch --interval 100ms >/dev/full)"}) {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.errors, HasSubstr("cannot write"));
  }
}

TEST_F(WatchSystem, JsonMatchesItsSchemas) {
  answer(working_gpu + fmt::format("0 GPUS 3\n1 ERROR 15\n0 USER {} 1\n0 USER 2147483647 1\n", start("sleep", "a")));
  const std::string kept = fixture("watch/format-1.jsonl").string();
  write("watch", one_sample().dump());
  write("watch-summary", run_product({"analyze", kept, "--format", "json"}).output);
  for (const std::string name : {"watch", "watch-summary"}) {
    json schema = json::parse(read_file(source_root() / "schemas" / (name + ".schema.json")));
    forbid_unnamed_fields(schema);
    const Outcome outcome = run_program(
        {"jsonschema",
         {"--base-uri", "file://" + path(""), "--instance", path(name), write(name + ".schema.json", schema.dump())}});
    EXPECT_EQ(outcome.status, 0) << name << ": " << outcome;
  }
}

TEST_F(WatchSystem, DisksAndNetworksHaveTheRatesOfTheirTotals) {
  std::filesystem::create_directories(path("proc/net"));
  for (const char* disk : {"sda", "sdb", "sdc", "loop0"})
    std::filesystem::create_directories(path("sys/block/") + disk);
  const auto totals = [&](const std::string& sda, const std::string& eth0) {
    write("proc/diskstats", fmt::format("8 0 sda {0}\n8 1 sda1 {0}\n7 0 loop0 {0}\n8 16 sdb 1 0 8 1 0 0 0 0 0 1 1\n"
                                        "8 32 sdc 0 0 0 0 0 0 0 0 0 0 0\n",
                                        sda));
    write("proc/net/dev", fmt::format("Inter-| Receive\n face |bytes\n    lo: {0}\n  eth0:{0}\n", eth0));
    return watch::MachineTotals{{}, platform::disk_usage(path("")), platform::network_usage(path(""))};
  };
  const auto before = totals("10 0 80 5 10 0 80 5 0 10 10", "1000 1 0 0 0 0 0 0 9000 1 0 0 0 0 0 0");
  const auto after = totals("110 0 4176 305 110 0 2128 505 3 1010 6010", "5000 2 0 0 0 0 0 0 10 2 0 0 0 0 0 0");
  const watch::MachineSample machine = watch::machine_between(before, after, 2 * second);
  ASSERT_EQ(machine.disks.size(), 2U);
  const watch::DiskSample& disk = machine.disks[0];
  EXPECT_EQ(disk.read_bytes_per_second, 1024 * 1024);
  EXPECT_EQ(disk.written_bytes_per_second, 512 * 1024);
  EXPECT_EQ(disk.operations_per_second, 100);
  EXPECT_NEAR(*disk.wait_ns, 4e6, 1);
  EXPECT_NEAR(*disk.queue_length, 3, 1e-9);
  EXPECT_NEAR(*disk.utilization, 0.5, 1e-9);
  EXPECT_FALSE(machine.disks[1].wait_ns);  // no operation, so no time for one
  ASSERT_EQ(machine.networks.size(), 1U);
  EXPECT_EQ(machine.networks[0].received_bytes_per_second, 2000);
  EXPECT_FALSE(machine.networks[0].sent_bytes_per_second);  // its counter started again
}

}  // namespace
}  // namespace dispatchprobe::test
