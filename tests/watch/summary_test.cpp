#include "watch/summary.hpp"

#include "watch/watching.hpp"

namespace dispatchprobe::test {
namespace {

// Its GPU is busy 30% for three seconds, 100% for one, and lost for one. Its pid 412 is two processes in turn.
class WatchSummary : public Watching {
 protected:
  const std::string kept_ = read_file(fixture("watch/format-1.jsonl"));

  Outcome analyze(const std::string& text, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"analyze", write("kept", text)});
    return run_product(options);
  }

  json summary_of(const std::string& text, std::vector<std::string> options = {}) const {
    options.insert(options.end(), {"--format", "json"});
    return json::parse(analyze(text, options).output);
  }
};

TEST_F(WatchSummary, MeansAreOverTheTimeThatWasMeasured) {
  const json subjects = summary_of(kept_)["subjects"];
  EXPECT_EQ(subjects[0]["figures"]["utilization"], json({{"mean", 0.475}, {"peak", 1}}));
  EXPECT_TRUE(subjects[0]["figures"]["sm_active"]["mean"].is_null());
  EXPECT_EQ(subjects[0]["readings"][0]["code"], "idle-busy-thread");
  EXPECT_EQ(subjects[0]["readings"][0]["share"], 0.6);
  EXPECT_EQ(subjects[1]["name"], "python");
  EXPECT_EQ(subjects[2]["name"], "server");
  EXPECT_EQ(subjects[1]["id"], subjects[2]["id"]);
}

TEST_F(WatchSummary, IsGivenAsTextMarkdownAndAPage) {
  const std::string text = analyze(kept_, {"--html", path("a.html")}).output;
  EXPECT_THAT(text, HasSubstr("GPU 0 was busy 48% of the time."));
  EXPECT_THAT(text, testing::ContainsRegex("busy +48% +100%  ▃"));
  EXPECT_THAT(contents("a.html"), HasSubstr(R"("points":[[0,0.3],[2000000000,0.3],[3000000000,1.0]])"));
  EXPECT_THAT(analyze(kept_, {"--format", "markdown"}).output, HasSubstr("| busy | 48% | 100% |"));
}

TEST_F(WatchSummary, TakesASpan) {
  EXPECT_EQ(summary_of(kept_, {"--from", "3s", "--to", "4s"})["subjects"][0]["figures"]["utilization"]["mean"], 1);
  EXPECT_THAT(analyze(kept_, {"--from", "1h"}).errors, HasSubstr("no sample lies between"));
}

TEST_F(WatchSummary, ReadsWhatOtherToolsMakeOfTheFile) {
  json array = json::array();
  std::string indented;
  for (const std::string_view line : split_list(trimmed(kept_), '\n')) {
    array.push_back(json::parse(line));
    indented += array.back().dump(2) + "\n";
  }
  std::string utf16 = "\xFF\xFE";
  for (const char letter : replaced(kept_, '\n', "\r\n")) utf16 += {letter, '\0'};
  const json expected = summary_of(kept_);
  for (const std::string& text : {array.dump(), indented, utf16, "\xEF\xBB\xBF\n" + kept_})
    EXPECT_EQ(summary_of(text), expected);
}

TEST_F(WatchSummary, JoinsFilesOfAnySizes) {
  const std::size_t second_line = kept_.find('\n') + 1;
  EXPECT_EQ(summary_of(kept_.substr(0, second_line), {write("rest", kept_.substr(second_line))}), summary_of(kept_));
}

TEST_F(WatchSummary, SkipsWhatIsDamagedAndSaysSo) {
  std::string impossible = kept_;
  impossible.replace(impossible.find("\"utilization\":1,"), 16, "\"utilization\":7,");
  const std::string deep = R"({"a":)" + std::string(200'000, '[') + std::string(200'000, ']') + R"(,"b":1})";
  for (const auto& [text, samples] : {std::pair{kept_.substr(0, kept_.size() - 40), 3},
                                      {"nohup: ignoring input\n" + kept_, 4},
                                      {kept_ + deep, 4},
                                      {impossible, 3}}) {
    const json summary = summary_of(text);
    EXPECT_EQ(summary["samples"], samples);
    EXPECT_THAT(summary["warnings"].dump(), HasSubstr("damaged in 1 place"));
  }
}

TEST_F(WatchSummary, RefusesWhatItCannotSummarize) {
  const auto changed = [&](const std::string& from, const std::string& to) {
    return std::string(kept_).replace(kept_.rfind(from), from.size(), to);
  };
  const std::string trace = fixture("formats/kineto.json").string();
  for (const auto& [outcome, words] : {std::pair{analyze(kept_.substr(0, 90)), "no whole sample"},
                                       {analyze(changed("watch/1", "watch/2")), "Use a newer dispatchprobe"},
                                       {analyze(changed("node-7", "node-8")), "two machines"},
                                       {analyze(kept_, {"--fail-on", "problem"}), "need a trace"},
                                       {analyze(kept_, {trace}), "has no samples"},
                                       {analyze(watch_once().output), "watch -o FILE"},
                                       {analyze(watch_once({"--format", "prometheus"}).output), "watch -o FILE"}}) {
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.errors, HasSubstr(words));
  }
}

TEST_F(WatchSummary, AChartStaysSmallAndKeepsThePeak) {
  watch::Summary summary;
  for (Nanos tick = 5000; tick > 0; --tick)
    summary.add({.time = tick * second, .interval = second, .machine = {.cpu = tick == 77 ? 1 : 0}});
  const watch::FigureSummary& cpu = summary.in_order().front()->figures.front();
  EXPECT_LE(cpu.chart.size(), 401U);
  EXPECT_GE(cpu.chart.size(), 200U);
  EXPECT_EQ(cpu.peak, 1);
  EXPECT_DOUBLE_EQ(*cpu.mean.value(), 1.0 / 5000);
}

}  // namespace
}  // namespace dispatchprobe::test
