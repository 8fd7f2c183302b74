#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <functional>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "support/places.hpp"
#include "support/stand_in_driver.hpp"

namespace dispatchprobe::test {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

inline const std::string working_gpu =
    "0 UTILIZATION 30\n0 MEMORY 85899345920\n0 MEMORY_USED 4294967296\n0 SM_CLOCK 1980\n0 MEMORY_CLOCK 2619\n"
    "0 MILLIWATTS 212500\n0 POWER_LIMIT 700000\n0 CLOCK_REASONS 1\n";

// The limit only ends a test that has failed.
inline bool eventually(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

// A scratch folder, and the stand-in NVML with answers that a test can change.
class Watching : public testing::Test {
 protected:
  Watching() { answer(working_gpu); }

  std::string path(const std::string& name) const { return (folder_.path() / name).string(); }
  std::string contents(const std::string& name) const {
    return std::filesystem::exists(path(name)) ? read_file(path(name)) : "";
  }
  std::string write(const std::string& name, const std::string& text) const {
    write_file(path(name), text);
    return path(name);
  }

  void answer(const std::string& answers) const {
    const std::string draft = write("draft", answers);
    EXPECT_TRUE(eventually([&] {  // Windows refuses while the file is being read
      std::error_code error;
      std::filesystem::rename(draft, path("answers"), error);
      return !error;
    }));
  }

  std::map<std::string, std::string> environment() const {
    return {{library_path_variable, library_path({"stand-in-nvml"})},
            {"STAND_IN_ANSWERS", path("answers")},
            {"LC_ALL", "C.UTF-8"}};
  }

  Outcome watch_once(std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"watch", "--duration", "100ms"});
    return run_product(options, environment());
  }

  json one_sample() const { return json::parse(watch_once({"--format", "json"}).output); }

  void start_watching(std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"watch", "--interval", "100ms", "--format", "json"});
    watcher_.emplace(platform::Command{product_path(), options, environment(), path("samples")});
  }

  // The first sample, after any that this returned before, of which that holds.
  json await(const std::function<bool(json&)>& holds) {
    json sample;
    EXPECT_TRUE(eventually([&] {
      const std::string text = contents("samples");
      for (std::size_t end = 0; (end = text.find('\n', read_)) != std::string::npos;) {
        sample = json::parse(text.substr(read_, end - read_));
        read_ = end + 1;
        if (holds(sample)) return true;
      }
      return false;
    })) << sample;
    return sample;
  }

 private:
  platform::TemporaryFolder folder_;
  std::size_t read_ = 0;

 protected:
  std::optional<platform::ChildProcess> watcher_;  // last, so that it ends before its folder goes
};

}  // namespace dispatchprobe::test
