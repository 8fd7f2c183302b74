#include <map>

#include "cli/workspace.hpp"
#include "report/json_report.hpp"
#include "report/sample_report.hpp"
#include "support/places.hpp"
#include "support/stand_in_driver.hpp"

namespace dispatchprobe::test {
namespace {

// The published schemas leave room for later versions. Today's output must stay within what they name.
void close_schema(nlohmann::json& schema) {
  if (schema.contains("properties")) schema["additionalProperties"] = false;
  if (schema.contains("examples")) {
    schema["enum"] = schema["examples"];
    schema["enum"].push_back(nullptr);
  }
  for (nlohmann::json& part : schema) {
    if (part.is_structured()) close_schema(part);
  }
}

class Schemas : public Workspace {
 protected:
  Schemas() {
    for (const auto& entry : std::filesystem::directory_iterator(source_root() / "schemas")) {
      auto schema = nlohmann::json::parse(read_file(entry.path()));
      close_schema(schema);
      write("schemas/" + entry.path().filename().string(), schema.dump());
    }
  }

  // Each document names its schema: dispatchprobe.NAME/1 is schemas/NAME.schema.json.
  Outcome validate(const std::vector<nlohmann::json>& documents) const {
    const std::string id = documents.front().at("schema");
    const std::string name = id.substr(id.find('.') + 1, id.find('/') - id.find('.') - 1);
    std::vector<std::string> arguments{"--base-uri", "file://" + path("schemas/"), "--error-format",
                                       "{error.json_path}: {error.message}\n",
                                       path("schemas/" + name + ".schema.json")};
    for (const nlohmann::json& document : documents) {
      arguments.insert(arguments.end(), {"--instance", write(std::to_string(arguments.size()), document.dump())});
    }
    return run_program({"jsonschema", arguments});
  }

  void expect_valid(const std::vector<std::vector<std::string>>& commands) const {
    std::map<std::string, std::vector<nlohmann::json>> by_schema;
    for (const auto& command : commands) {
      const nlohmann::json document = json_from(command);
      by_schema[document.at("schema")].push_back(document);
    }
    for (const auto& [schema, documents] : by_schema) {
      const Outcome outcome = validate(documents);
      EXPECT_EQ(outcome.status, 0) << schema << ": " << outcome;
    }
  }
};

TEST_F(Schemas, DescribeEveryCommandsOutput) {
  const std::string starved = write("job/starved.json", starved_chain);
  const std::string healthy = write("job/healthy.json", healthy_chain);
  const std::string empty = write("job/empty.json", Chain{.kernels_a_step = 0});
  expect_valid({
      {"analyze", starved},
      {"analyze", healthy, "--whole"},
      {"analyze", empty},
      {"analyze", path("job")},
      {"diff", starved, healthy},
      {"explain", "--all"},
      {"list"},
  });
}

TEST_F(Schemas, DescribeWhatNeedsADriver) {
  for (std::vector<std::string> command :
       {std::vector<std::string>{"devices"}, {"run", "--pattern", "kernel-chain", "--count", "8,9"}}) {
    command.insert(command.end(), {"--format", "json"});
    const Outcome outcome = validate({nlohmann::json::parse(run_product(command, with_stand_in_driver()).output)});
    EXPECT_EQ(outcome.status, 0) << outcome;
  }
}

TEST_F(Schemas, DescribeChecksAndWhatIsMadeOfThem) {
  const auto output_of = [](std::vector<std::string> command, const std::string& fault = "") {
    command.insert(command.end(), {"--format", "json"});
    return nlohmann::json::parse(run_product(command, with_stand_in_driver(fault)).output);
  };
  nlohmann::json checked = output_of({"check"});
  const nlohmann::json without_gpu = output_of({"check"}, "no-device");
  for (const std::string node : {"a", "b", "c", "d", "outlier"}) {
    checked["node"] = node;
    checked["probes"][3]["value"] = node == "outlier" ? 9000 : 1000;
    write("fleet/" + node + ".json", checked.dump());
  }
  const nlohmann::json fleet = output_of({"fleet", path("fleet"), path("absent.json")});
  ASSERT_EQ(fleet.at("outliers").size(), 1U);
  const nlohmann::json compared = output_of({"diff", path("fleet/a.json"), write("none.json", without_gpu.dump())});
  for (const Outcome& outcome : {validate({checked, without_gpu}), validate({fleet}), validate({compared})}) {
    EXPECT_EQ(outcome.status, 0) << outcome;
  }
}

TEST_F(Schemas, DescribeTheDemos) { expect_valid({{"demo"}, {"demo", "blocked-queue"}}); }

TEST_F(Schemas, DescribeTrialsThatAreSkippedWrongOrUntraced) {
  const Report report =
      with_trials({}, {{.strategy = "graph", .verified = false}, {.strategy = "pdl", .skipped = "old"}});
  const Outcome outcome = validate({nlohmann::json::parse(report::render_json(report))});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(Schemas, DescribePhasesAndSteps) {
  const Outcome outcome = validate({nlohmann::json::parse(report::render_json(with_steps(launch_bound_report())))});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(Schemas, DescribeTheReportsOnOtherPeoplesTraces) {
  if (!corpus()) GTEST_SKIP() << "DISPATCHPROBE_CORPUS is not set";
  expect_valid({{"analyze", (*corpus() / "planted").string()},
                {"analyze", (*corpus() / "public/rocm-mi250.json.gz").string()},
                {"analyze", (*corpus() / "public/wsl2-four-streams.sqlite.gz").string()}});
}

TEST_F(Schemas, RefuseAMissingAnUnnamedAndAWrongField) {
  const nlohmann::json report = json_from({"analyze", write("a.json", healthy_chain)});
  std::vector<nlohmann::json> damaged(3, report);
  damaged[0]["totals"].erase("busy_ns");
  damaged[1]["window"]["surplus"] = 1;
  damaged[2]["machine"]["driver_model"] = "amiga";
  const Outcome outcome = validate(damaged);
  for (const char* word : {"busy_ns", "surplus", "amiga"}) {
    EXPECT_NE(outcome.errors.find(word), std::string::npos) << outcome;
  }
}

}  // namespace
}  // namespace dispatchprobe::test
