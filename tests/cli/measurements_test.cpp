#include <gmock/gmock.h>

#include "cli/workspace.hpp"
#include "store/writer.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using ::testing::HasSubstr;

// Twenty steps of one kernel that keeps DRAM busy, each of which keeps 64 MiB more.
class Measurements : public Workspace {
 protected:
  Measurements() {
    store::Writer writer(recording);
    writer.add(StackRecord{1, 0, {{"keep", "model.py", 12}, {"train", "model.py", 40}}, true});
    CounterValues busy;
    for (const Counter counter : all_counters) busy.set(counter, counter == Counter::dram_throughput ? 0.9 : 0.5);
    for (std::uint64_t step = 1; step <= 20; ++step) {
      const Nanos start = static_cast<Nanos>(step) * millisecond;
      writer.add(RangeRecord{start, start + 999'000, {1, 1}, writer.intern("step")});
      writer.add(CallRecord{start + 1000, start + 2000, {1, 1}, writer.intern("cudaMalloc"), 2 * step});
      writer.add(CallDetailRecord{.process = 1, .correlation = 2 * step, .stack = 0});
      writer.add(AllocationRecord{start + 1500, 64 * mebibyte, step, 2 * step, 1});
      writer.add(CallRecord{start + 3000, start + 4000, {1, 1}, writer.intern("cudaLaunchKernel"), 2 * step + 1});
      writer.add(OperationRecord{
          {.start = start + 5000, .end = start + 995'000, .name = writer.intern("scale")}, {1, 0, 7}, 2 * step + 1});
      for (Nanos time = start; time < start + millisecond; time += 100'000)
        writer.add(CounterRecord{{time, time + 100'000, busy}});
    }
    writer.end_part();
    store::end_recording(recording, {.provenance = {.framework = "pytorch", .lists_memory = true}});
  }

  std::string output_of(const std::string& command, std::vector<std::string> options) const {
    options.insert(options.begin(), {command, recording});
    const Outcome outcome = run_product(options);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.output;
  }

  std::string recording = path("run.dprobe");
};

TEST_F(Measurements, AreInTheReport) {
  const std::string text = output_of("analyze", {"--details"});
  for (const char* words : {"Counters, of peak", "1.25 GiB  train (model.py:40)", "_record_memory_history()"})
    EXPECT_THAT(text, HasSubstr(words));
  const nlohmann::json report = json_from({"analyze", recording});
  EXPECT_EQ(report["top_kernels"][0]["limit"], "memory");
  EXPECT_NEAR(report["top_kernels"][0]["dram_throughput"].get<double>(), 0.9, 0.02);
  EXPECT_EQ(report["memory"][0]["growth_bytes"], 64 * mebibyte);
  EXPECT_EQ(report["memory"][0]["sites"][0]["line"], 12);
}

TEST_F(Measurements, AreDrawnOnThePage) {
  output_of("analyze", {"--html", path("page.html")});
  const std::string page = read_file(path("page.html"));
  for (const char* words : {"\"Hardware counters\"", "\"PCIe to the GPU\"", "\"Held at the peak\""})
    EXPECT_TRUE(page.find(words) != std::string::npos) << words;
}

TEST_F(Measurements, AreExported) {
  const std::string timeline = output_of("export", {"--to", "perfetto"});
  EXPECT_THAT(timeline, HasSubstr(R"("name":"dram_throughput","args":{"value":90})"));
  EXPECT_THAT(timeline, HasSubstr(R"json("name":"device bytes (GPU 0)","args":{"value":1342177280})json"));
  EXPECT_EQ(output_of("export", {"--to", "folded", "--weight", "memory"}),
            "device;step;train (model.py:40);keep (model.py:12) 1342177280\n");
  EXPECT_TRUE(ends_with(2, "has no allocations",
                        {"export", write("plain.json", healthy_chain), "--to", "folded", "--weight", "memory"}));
}

}  // namespace
}  // namespace dispatchprobe::test
